"""What the owner does from the web app, beyond what a viewer can."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from trocar.errors import InputError, TrocarError
from trocar.library.annotation.editing import Edit
from trocar.library.cohorts.colours import settle_colours
from trocar.library.listing import REMOVALS
from trocar.library.privacy.hiding import library_is_endoscopic
from trocar.library.showing import shapes
from trocar.library.showing.audience import Audience
from trocar.library.showing.browsing import shown_collection
from trocar.library.showing.jobs import Job, Jobs, Kind
from trocar.library.showing.offered import OfferedFolders, Place
from trocar.library.showing.roster import NotShownError
from trocar.library.verbs import Library
from trocar.store.cases import printable
from trocar.store.collections import Collection
from trocar.store.scratch import note_cases
from trocar.store.served_files import ServedFiles
from trocar.store.spare_uploads import erase_spare

_MOST_QUEUED = 50


@dataclass(frozen=True, slots=True)
class QueuedCase:
    case: shapes.CaseSummary
    reason: str
    look_at_s: float


@dataclass(frozen=True, slots=True)
class Queue:
    cases: list[QueuedCase]  # the neediest
    total: int
    labelled: int  # how many cases have phases that a person marked


@dataclass(frozen=True, slots=True, kw_only=True)
class ShownModel:
    number: int
    task: str
    origin: str
    active: bool
    scores: dict[str, float]  # in percent, on operations that training held out
    notes: list[str]


class Desk(Audience):
    def __init__(self, library: Library, *, folders: Sequence[Path] = ()) -> None:
        """Recordings may be added from `folders`, and from among the uploads."""
        super().__init__(library, is_owner=True)
        self.library = library
        self.files = ServedFiles(library.path)
        self.files.erase_abandoned_scratch()
        self.folders = OfferedFolders(folders, uploads=self.files.recordings)
        self.jobs = Jobs(library.path)
        self._exported: dict[int, list[int]] = {}  # by job, the ids of the cases that it shows
        self._added: dict[int, Sequence[Path]] = {}  # by job
        self._removals = self._count_removals()

    def close(self) -> None:
        self.jobs.close()
        self.files.erase_scratch()

    def warm_up(self) -> None:
        """Load what the first search and the first playback would wait for."""
        import trocar.video.cutting_mp4  # noqa: F401

        with suppress(TrocarError):
            erase_spare(self.library.store)
            for one in self._roster().cases[:1]:
                self.library.search(one.timed.case.name, start=0, top=1)

    def name_of(self, case_id: str) -> str:
        return self._case(case_id).name

    def moments(self, moments: Sequence[shapes.Moment]) -> list[tuple[str, float, float]]:
        return [(self.name_of(one.case_id), one.start_s, one.end_s) for one in moments]

    def edit(self, case_id: str, edit: Edit, *, track: str, version: str) -> None:
        name = self.name_of(case_id)
        settle_colours(self.library.store, self._latest.phase_order)
        self.library.edit_labels(name, edit=edit, track=track, version=version)

    def keep_upload(self, file: Path, *, beside: str | None) -> Place:
        """What is no video is refused now, while its sender is sure to have it still."""
        from trocar.video import Recording

        try:
            Recording(file)
        except InputError as error:
            raise InputError(str(error).replace(str(file), file.name)) from error
        if self.library.exists:
            erase_spare(self.library.store)
        return self.folders.place_of(self.files.keep(file, beside=beside))

    def original(self, case_id: str) -> Path:
        if file := self.library.playable_file(self.name_of(case_id)):
            return file
        raise NotShownError("a browser cannot play this recording as it is; ask for its pieces")

    def is_endoscopic(self) -> bool:
        return not self.library.exists or library_is_endoscopic(self.library.store)

    def collection(self, collection: Collection) -> shapes.ShownCollection:
        return shown_collection(collection, self._roster())

    def queue(self) -> Queue:
        waiting, roster = self.library.review_queue(), self._roster()
        cases = [
            QueuedCase(shapes.CaseSummary(**one.summary()), each.reason, each.look_at_s)
            for each in waiting[:_MOST_QUEUED]
            if (one := roster.by_real_name.get(each.case))
        ]
        labelled = sum(
            any(span.source == "person" for span in one.timed.labelled) for one in roster.cases
        )
        return Queue(cases, total=len(waiting), labelled=labelled)

    def models(self) -> list[ShownModel]:
        return [
            ShownModel(
                number=model.number,
                task=model.task,
                origin=model.origin,
                active=model.active,
                scores={k: v for k, v in (model.estimate or {}).items() if isinstance(v, float)},
                notes=list(model.notes),
            )
            for model in (self.library.models() if self.library.exists else [])
        ]

    def report(self, wanted: shapes.CaseFilter, *, format: Literal["html", "csv"]) -> bytes:
        return self.library.encode_report(format=format, case_ids=self._roster().rows(wanted))

    def start_adding(
        self, paths: Sequence[Path], *, case: str | None = None, fps: float | None = None
    ) -> Job:
        what = case or (paths[0].name if len(paths) == 1 else f"{len(paths):,} recordings")
        arguments = {"paths": [str(path.absolute()) for path in paths], "case": case, "fps": fps}
        job = self._start("add", title=printable(f"Adding {what}"), arguments=arguments)
        self._added[job.id] = paths
        return job

    def start_splitting(self, case_id: str) -> Job:
        name = self.name_of(case_id)
        return self._start("split", title=f"Splitting {name}", arguments={"case": name})

    def start_adding_from(
        self, places: Sequence[Place], *, case: str | None = None, fps: float | None = None
    ) -> Job:
        paths = self.folders.recordings(places, with_frames=fps is not None)
        return self.start_adding(paths, case=case, fps=fps)

    def start_training(self, *, quick: bool) -> Job:
        return self._start("train", title="Training", arguments={"quick": quick})

    def start_switching(self, number: int) -> Job:
        title = f"Switching to model {number}"
        return self._start("switch", title=title, arguments={"number": number})

    def start_learning_outside(self) -> Job:
        return self._start("outside", title="Teaching the out-of-body detector", arguments={})

    def start_export(self, moments: Sequence[shapes.Moment]) -> Job:
        named, folder = self.moments(moments), self.files.new_scratch_folder()
        arguments = {"moments": named, "folder": str(folder)}
        note_cases(folder, shown := [self._case(one.case_id).id for one in moments])
        job = self._start("export", title="Exporting a clip", arguments=arguments, folder=folder)
        self._exported[job.id] = shown
        return job

    def exported(self, job_id: int, part: Literal["video", "sheet"]) -> Path:
        self.forget_removed()
        if job_id in self._exported and job_id not in {job.id for job in self.jobs.all()}:
            raise NotShownError(f"export {job_id} has been erased")
        job = self.jobs.get(job_id)
        if (job.kind, job.state) != ("export", "done"):
            raise NotShownError(f"job {job_id} is not a finished export")
        return Path(job.result[part])

    def forget_removed(self) -> None:
        """Clear the jobs of any case that has been removed since, by whatever process.

        Its name is gone from the library by then, so it cannot be looked for. Instead all text
        goes that may hold a name, except the titles of what is still in the library.
        """
        if (removals := self._count_removals()) == self._removals:
            return
        cases = self.library.store.cases
        for job in self.jobs.all():
            if job.kind == "export":
                if not all(map(cases.with_id, self._exported.get(job.id, ()))):
                    self.jobs.forget(job.id)
                continue
            job.notes, job.error = [], job.error and "its messages were erased with a case"
            if job.kind == "split":
                job.title = "Splitting a case"
            elif job.kind == "add" and not all(map(cases.seen_at, self._added.get(job.id, ()))):
                job.title = "Adding recordings"
        self._removals = removals

    def _start(self, kind: Kind, **job: Any) -> Job:
        self.forget_removed()  # so that no earlier removal costs this job its notes
        return self.jobs.start(kind, **job)

    def _count_removals(self) -> int:
        return self.library.store.catalogue.setting(REMOVALS, 0) if self.library.exists else 0
