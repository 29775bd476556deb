"""Records of the web app's unfinished jobs, from which they can be started again after a stop.

A record has a job's kind, user and arguments. Only the arguments `paths` and `case` hold names.
"""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from trocar.files import atomically, erase

Record = dict[str, Any]


class JobRecords:
    """A file for each. They are not in the catalogue, since the first job is what makes that."""

    def __init__(self, library_folder: Path) -> None:
        self._folder = library_folder / "jobs"

    def __iter__(self) -> Iterator[tuple[str, Record]]:
        """Each with its key, in the order of the keys."""
        for file in sorted(self._folder.glob("[!.]*.json")):
            if record := self.read(file.stem):
                yield file.stem, record

    def read(self, key: str) -> Record | None:
        with suppress(FileNotFoundError, ValueError):
            return dict(json.loads(self._file(key).read_bytes()))
        return None

    def write(self, key: str, record: Record) -> None:
        self._folder.mkdir(exist_ok=True)
        with atomically(self._file(key)) as draft:
            draft.write_text(json.dumps(record), encoding="utf-8")

    def erase(self, key: str) -> None:
        erase(self._file(key))

    def forget(self, *, names: Collection[str], recordings: Collection[Path]) -> None:
        """Take removed cases out of the records, along with any file that is named like them."""
        telling = {*names, *(path.stem for path in recordings)}
        for key, record in self:
            spec = record["spec"]
            paths = spec.get("paths", [])
            kept = [one for one in paths if not telling & {Path(one).stem, Path(one).name}]
            # Without one of its parts, a case would be joined wrongly.
            if spec.get("case") in telling or (kept != paths and (spec.get("case") or not kept)):
                self.erase(key)
            elif kept != paths:
                self.write(key, record | {"spec": spec | {"paths": kept}})

    def _file(self, key: str) -> Path:
        return self._folder / f"{key}.json"
