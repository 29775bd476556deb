"""Files that are made to swell, or that are not what they claim, are refused before any change."""

import json
import time
import tracemalloc
import zipfile

import pytest

from trocar import InputError, Library

SWOLLEN = {
    "bytes": (b" " * 1_000_000, 110, zipfile.ZIP_DEFLATED),
    "values": (b"[]," * 100_000, 50, zipfile.ZIP_DEFLATED),
    "method": (b" " * 1_000, 1, zipfile.ZIP_BZIP2),
}
CASE = {"name": "a", "fingerprint": "0" * 24, "frame_rate": 25, "parts": {"0" * 24: "a.mp4"}}
CASE |= {"fields": {}, "history": []}
CONTENTS = {"rate_hz": 1, "endoscopic": True, "stock_model": None, "models": [], "cases": [CASE]}
CONTENTS |= {"notes": [], "collections": []}
REVISION = {"number": 1, "track": "phase", "annotator": "", "saved_at": "", "origin": "edited"}
REVISION |= {"is_reference": True, "timeline": [[0, 1, "Open", None, "person"]]}


@pytest.mark.parametrize("kind", SWOLLEN)
@pytest.mark.parametrize(("verb", "name"), [("restore", "backup"), ("import_model", "manifest")])
def test_a_swollen_zip_is_refused_cheaply(tmp_path, kind, verb, name):
    chunk, times, method = SWOLLEN[kind]
    with zipfile.ZipFile(tmp_path / "z", "w", method) as z, z.open(f"{name}.json", "w") as entry:
        for _ in range(times):
            entry.write(chunk)
    library, started_s = Library(tmp_path / "new"), time.process_time()
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="without compression"):
            getattr(library, verb)(tmp_path / "z")
        assert tracemalloc.get_traced_memory()[1] < 100_000_000
    finally:
        tracemalloc.stop()
    assert time.process_time() - started_s < 5
    assert not library.path.exists()


@pytest.mark.parametrize("backup_format", [1, 2])
@pytest.mark.parametrize(
    "fault",
    [
        {"rate_hz": 0},
        {"cases": 3},
        {"cases": [[]]},
        {"stock_model": "../x"},
        {"notes": [{"fingerprint": "0" * 24, "time_s": -1, "text": "", "shared": 0}]},
        {"cases": [CASE | {"parts": {}}]},
        {"cases": [CASE | {"parts": {"0" * 24: 3}}]},
        {"cases": [CASE | {"fields": {"a": []}}]},
        {"cases": [CASE | {"history": [REVISION | {"annotator": 3}]}]},
        {"cases": [CASE | {"history": [REVISION | {"timeline": [[2, 1, "a", None, "person"]]}]}]},
    ],
)
def test_wrong_contents_are_named(library, tmp_path, fault, backup_format):
    def restore(contents):
        with zipfile.ZipFile(tmp_path / "z", "w") as z:
            z.writestr("backup.json", json.dumps({"format": backup_format, "contents": contents}))
        return library.restore(tmp_path / "z")

    assert list(restore(CONTENTS | {"cases": [CASE | {"history": [REVISION]}]}).missing) == ["a"]
    with pytest.raises(InputError, match="not a usable Trocar backup"):
        restore(CONTENTS | fault)
