"""The kinds of job that look after the library as a whole: backing up, restoring and checking."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path, PureWindowsPath
from typing import Self

from trocar.cohort.summary import count_of_cases
from trocar.errors import InputError, Message, reworded
from trocar.files import erase
from trocar.jobs.reporter import Reporter
from trocar.jobs.spec import JobSpec
from trocar.library.verbs import Library
from trocar.store.scratch import note_cases
from trocar.store.served_files import ServedFiles


@dataclass(frozen=True)
class Backup(JobSpec):
    kind = "backup"
    is_for_admins = True
    folder: str
    uploads: bool = True

    def title(self, library: Library) -> str:
        return "Backing up"

    def outlasts_removal(self, library: Library) -> bool:
        return False

    def in_new_folder(self, files: ServedFiles) -> Self:
        return replace(self, folder=str(files.new_scratch_folder()))

    def run(self, library: Library, reporter: Reporter) -> None:
        file = Path(self.folder, f"trocar-backup-{date.today()}.zip")
        note_cases(file.parent, library.store.cases.fingerprints())
        saved = library.backup(file, uploads=self.uploads, progress=reporter.progress)
        for line in saved.left_out:
            reporter.note(f"Left out: {line}")
        reporter.send(
            result={"file": str(file), "size_bytes": file.stat().st_size},
            summary=f"{count_of_cases(saved.cases)} saved",
        )


@dataclass(frozen=True)
class Restore(JobSpec):
    kind = "restore"
    is_for_admins = True
    is_repeatable = False  # the backup that was sent is not kept
    folder: str
    paths: list[str]  # the only recordings that it may use: a backup could name any file

    def title(self, library: Library) -> str:
        return "Restoring a backup"

    @property
    def file(self) -> Path:
        return Path(self.folder, "backup.zip")

    def run(self, library: Library, reporter: Reporter) -> None:
        present = [path for path in self.paths if Path(path).exists()]
        try:
            restored = library.restore(
                self.file, present, where_they_were=False, progress=reporter.progress
            )
        except InputError as error:
            text = str(error).replace(str(self.file), "The file")
            raise InputError(reworded(error, text)) from error
        finally:
            erase(self.file)
        for note in restored.notes:
            reporter.note(note)
        for case, paths in restored.missing.items():
            names = ", ".join(PureWindowsPath(path).name for path in paths)
            reporter.note(Message(f"{case} needs {names}", code="recordings_needed"))
        total = len(restored.cases) + len(restored.missing)
        reporter.send(
            summary=f"{len(restored.cases):,} of {count_of_cases(total)} restored",
            needs_a_look=bool(restored.missing),
        )


@dataclass(frozen=True)
class Check(JobSpec):
    kind = "check"
    is_for_admins = True

    def title(self, library: Library) -> str:
        return "Checking the library"

    def run(self, library: Library, reporter: Reporter) -> None:
        findings = library.check(progress=reporter.progress)
        for one in findings:
            text = f"{one.case}: {one.problem}" if one.case else one.problem
            reporter.note(f"Mended: {text}" if one.mended else reworded(one.problem, text))
        mended = sum(one.mended for one in findings)
        reporter.send(
            summary=f"{mended} of {len(findings)} faults mended" if findings else "all is sound",
            needs_a_look=mended < len(findings),
        )
