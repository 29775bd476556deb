"""The kinds of job. A new kind is one subclass of `JobSpec`, here or in `upkeep`."""

import filecmp
import os
from dataclasses import dataclass, replace
from itertools import repeat
from pathlib import Path
from typing import Self

from trocar.clock import format_time
from trocar.errors import InputError, UsageError, reworded
from trocar.files import erase
from trocar.jobs import upkeep  # noqa: F401 (for KINDS)
from trocar.jobs.reporter import Reporter
from trocar.jobs.spec import JobSpec
from trocar.jobs.tally import Tally
from trocar.library.intake.planning import Outcome
from trocar.library.mentions import NOTE, Mention, mentions
from trocar.library.verbs import Library
from trocar.store import Case
from trocar.store.scratch import note_cases
from trocar.store.served_files import ServedFiles
from trocar.store.uploads import UPLOADS


@dataclass(frozen=True)
class Add(JobSpec):
    kind = "add"
    paths: list[str]
    case: str | None = None
    fps: float | None = None

    def title(self, library: Library) -> str:
        lone = Path(self.paths[0]).name if len(self.paths) == 1 else None
        return f"Adding {self.case or lone or f'{len(self.paths):,} recordings'}"

    def title_after_removal(self, library: Library) -> str:
        is_whole = all(library.store.cases.seen_at(Path(path)) for path in self.paths)
        return self.title(library) if is_whole else "Adding recordings"

    def run(self, library: Library, reporter: Reporter) -> None:
        tally = Tally()
        uploads = (library.path / UPLOADS).resolve()

        def tell(outcome: Outcome) -> None:
            tally.count(outcome)
            for note in outcome.notes:
                reporter.note(reworded(note, note.replace(f"{uploads}{os.sep}", "")))
            reporter.send(
                result=tally.statuses, summary=tally.summary, needs_a_look=tally.needs_a_look
            )

        if not library.exists:
            reporter.progress("Preparing the encoder", 0, 1)
        library.add(
            self.paths,
            case=self.case,
            fps=self.fps,
            exact_order=True,
            progress=reporter.progress,
            on_outcome=tell,
        )
        for path in map(Path, self.paths):
            if path.is_relative_to(uploads) and _is_uploaded_twice(library, path, uploads=uploads):
                erase(path)
        if failed := tally.statuses["failed"]:
            raise InputError(f"{failed} of {tally.statuses.total()} could not be read")


@dataclass(frozen=True)
class Demo(JobSpec):
    kind = "demo"

    def title(self, library: Library) -> str:
        return "Drawing operations to try"

    def run(self, library: Library, reporter: Reporter) -> None:
        library.demo(here=True, progress=reporter.progress)


@dataclass(frozen=True)
class Split(JobSpec):
    kind = "split"
    case_id: int

    def title(self, library: Library) -> str:
        return f"Splitting {_case(library, self.case_id).name}"

    def title_after_removal(self, library: Library) -> str:
        return "Splitting a case"

    def run(self, library: Library, reporter: Reporter) -> None:
        names = library.split(_case(library, self.case_id), progress=reporter.progress)
        reporter.note(f"It is now {len(names)} cases: {', '.join(names)}.")


@dataclass(frozen=True)
class Train(JobSpec):
    kind = "train"
    quick: bool = False
    procedure: str | None = None

    def title(self, library: Library) -> str:
        return f"Training {self.procedure}" if self.procedure else "Training"

    def run(self, library: Library, reporter: Reporter) -> None:
        library.train(
            procedure=self.procedure,
            quick=self.quick,
            progress=reporter.progress,
            on_note=reporter.note,
        )


@dataclass(frozen=True)
class NameProcedure(JobSpec):
    kind = "procedure"
    case_ids: list[int]
    name: str

    def title(self, library: Library) -> str:
        return "Naming the procedure" if self.case_ids else "Finding phases"

    def run(self, library: Library, reporter: Reporter) -> None:
        names = [_case(library, case_id).name for case_id in self.case_ids]
        library.name_procedure(names, self.name, progress=reporter.progress)


@dataclass(frozen=True)
class SwitchModel(JobSpec):
    kind = "switch"
    number: int

    def title(self, library: Library) -> str:
        return f"Switching to model {self.number}"

    def run(self, library: Library, reporter: Reporter) -> None:
        library.use_model(self.number, progress=reporter.progress)


@dataclass(frozen=True)
class LearnOutside(JobSpec):
    kind = "outside"

    def title(self, library: Library) -> str:
        return "Teaching the out-of-body detector"

    def run(self, library: Library, reporter: Reporter) -> None:
        changed = library.learn_outside(progress=reporter.progress)
        reporter.note(f"What is hidden changed in {len(changed)} of {len(library.cases())} cases.")


@dataclass(frozen=True)
class Export(JobSpec):
    kind = "export"
    moments: list[tuple[int, float, float]]  # a case's id, a start and an end
    folder: str  # erased when the job is forgotten
    captions: list[str] | None = None  # a label for each moment, or an empty text for its phase
    summary_s: float | None = None

    def title(self, library: Library) -> str:
        return "Exporting a clip"

    def outlasts_removal(self, library: Library) -> bool:
        return all(library.store.cases.with_id(case_id) for case_id, _, _ in self.moments)

    def in_new_folder(self, files: ServedFiles) -> Self:
        folder = files.new_scratch_folder()
        note_cases(folder, [case_id for case_id, _, _ in self.moments])
        return replace(self, folder=str(folder))

    def run(self, library: Library, reporter: Reporter) -> None:
        known, moments = mentions(library.store).by_id, []
        for (case_id, *times), label in zip(
            self.moments, self.captions or repeat(""), strict=False
        ):
            name = _case(library, case_id).name
            track = next((track for track, its in known[case_id].names if its == label), NOTE)
            moments.append(Mention(name, times[0], times[1], label, "person", track))
        clip = library.reel(
            moments,
            output=self.folder,
            captions=self.captions is not None,
            summary=self.summary_s,
            progress=reporter.progress,
        )
        hidden = ", ".join(
            f"{format_time(one.start_s, decimals=1)} to {format_time(one.end_s, decimals=1)}"
            for one in clip.hidden
        )
        for note in (
            f"The clip lasts {format_time(clip.duration_s)}, and has no sound or metadata.",
            f"Black where the view is outside the body: {hidden}."
            if hidden
            else "Nothing in it is hidden as a view outside the body.",
            *clip.masking,
            *clip.notes,
        ):
            reporter.note(note)
        reporter.send(result={"video": str(clip.file), "sheet": str(clip.sheet)})


KINDS = {spec.kind: spec for spec in JobSpec.__subclasses__()}


def _case(library: Library, case_id: int) -> Case:
    if case := library.store.cases.with_id(case_id):
        return case
    raise UsageError("its case has been removed")


def _is_uploaded_twice(library: Library, path: Path, *, uploads: Path) -> bool:
    """Only then is it spare: a recording outside the uploads is not ours to count on."""
    cases = library.store.cases
    if path.is_file() and not cases.seen_at(path):
        case = cases.holding(cases.identify(path).fingerprint)
        for twin in (source.path for source in (cases.sources(case) if case else ())):
            is_another = twin.is_relative_to(uploads) and twin.is_file() and not twin.samefile(path)
            if is_another and filecmp.cmp(twin, path, shallow=False):
                return True
    return False
