"""The owner's routes for long work: adding, training and exporting."""

from dataclasses import dataclass
from pathlib import Path

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from pydantic import Field

from trocar.access.folders import Entry, Place
from trocar.access.view import Moment
from trocar.access.visible import NotFoundError
from trocar.errors import InputError, UsageError
from trocar.jobs import kinds
from trocar.jobs.queue import Job
from trocar.library.audit.events import record
from trocar.library.clips import summary
from trocar.library.clips.clipping import MOST_MOMENTS
from trocar.library.intake.withdrawn import refuse_if_withdrawn
from trocar.store import Case
from trocar.store.spare_uploads import erase_spare
from trocar.web.dependencies import Caller, Owner
from trocar.web.receiving import BINARY_BODY, received
from trocar.web.schemas import Body

for_editors = APIRouter(prefix="/api")


class AddBody(Body):
    places: list[Place] = Field(min_length=1, description="The parts of a case go in this order.")
    case: str | None = Field(None, description="Makes them the parts of one case of this name.")
    fps: float | None = Field(None, gt=0, description="The rate of folders of frames among them.")


class SplitBody(Body):
    case_id: str


class TrainBody(Body):
    quick: bool = False
    procedure: str | None = Field(None, max_length=2000, description="Trains only its phases.")


class SwitchBody(Body):
    number: int


@dataclass(frozen=True, slots=True, kw_only=True)
class ExportedMoment(Moment):
    label: str = ""  # its caption, if the case has such a label; else the phase is


class ExportBody(Body):
    moments: list[ExportedMoment] = Field(min_length=1, max_length=MOST_MOMENTS)
    captions: bool = False
    summary_s: float | None = Field(None, ge=summary.SHORTEST_S, le=summary.LONGEST_S)


@dataclass(frozen=True, slots=True)
class Entries:
    entries: list[Entry]


@dataclass(frozen=True, slots=True)
class JobList:
    jobs: list[Job]


@for_editors.get("/folders")
def folders(owner: Owner, folder: int | None = None, path: str = "") -> Entries:
    """The folders that recordings may be added from, or what lies at a place in one."""
    offered = owner.folders
    return Entries(offered.tops() if folder is None else offered.entries(Place(folder, path)))


@for_editors.post("/uploads", status_code=201, openapi_extra=BINARY_BODY)
async def upload(owner: Owner, request: Request, name: str, beside: str | None = None) -> Place:
    """Keep the recording in the body. The answer is the place to add it from.

    `beside` is the path of an earlier upload whose folder it shares.
    """
    async with received(request, name) as file:
        return await run_in_threadpool(_keep, owner, file, beside)


def _keep(owner: Owner, file: Path, beside: str | None) -> Place:
    """What is no video is refused now, while its sender is sure to have it still."""
    from trocar.video import Recording

    try:
        Recording(file)
    except InputError as error:
        raise InputError(str(error).replace(str(file), file.name)) from error
    refuse_if_withdrawn(owner.library.store, file)
    place = owner.folders.place_of(owner.files.keep(file, beside=beside))
    record(owner.library.store, "add", "uploaded a recording")
    return place


@for_editors.delete("/uploads", status_code=204)
def erase_upload(owner: Owner, path: str) -> None:
    """Erase an upload that is no case's recording. `path` is that of its place."""
    store = owner.library.store
    erase_spare(store, store.cases.uploads.folder / path)
    record(store, "remove", "erased an upload that was no case's")


@for_editors.get("/jobs")
def jobs(owner: Owner, caller: Caller) -> JobList:
    """The jobs, with their progress, notes and errors. The last 50 that finished are kept."""
    return JobList(_jobs_of(owner, caller))


@for_editors.post("/jobs/add", status_code=202)
def add(owner: Owner, body: AddBody) -> Job:
    """Start adding recordings. With a `case`, its `places` are joined in the order given."""
    paths = owner.folders.recordings(body.places, with_frames=body.fps is not None)
    return owner.jobs.start(kinds.Add(list(map(str, paths)), body.case, body.fps))


@for_editors.post("/jobs/demo", status_code=202)
def demo(owner: Owner) -> Job:
    """Fill an empty library with drawn operations."""
    return owner.jobs.start(kinds.Demo())


@for_editors.post("/jobs/split", status_code=202)
def split(owner: Owner, body: SplitBody) -> Job:
    """Undo the last join of a case."""
    return owner.jobs.start(kinds.Split(owner.view.case(body.case_id).id))


@for_editors.post("/jobs/train", status_code=202)
def train(owner: Owner, body: TrainBody) -> Job:
    """Start training, and then apply the new models to every case."""
    return owner.jobs.start(kinds.Train(body.quick, body.procedure))


@for_editors.post("/jobs/switch", status_code=202)
def switch_model(owner: Owner, body: SwitchBody) -> Job:
    """Start switching to the model with this number."""
    return owner.jobs.start(kinds.SwitchModel(body.number))


@for_editors.post("/jobs/outside", status_code=202)
def learn_outside(owner: Owner) -> Job:
    """Judge every case again, in the light of all out-of-body corrections."""
    return owner.jobs.start(kinds.LearnOutside())


@for_editors.post("/jobs/export", status_code=202)
def export(owner: Owner, body: ExportBody) -> Job:
    """Join moments into a clip that is safe to show. The job's notes say what was hidden."""
    moments = [(owner.view.case(one.case_id).id, one.start_s, one.end_s) for one in body.moments]
    labels = [one.label for one in body.moments] if body.captions else None
    return owner.jobs.start(
        kinds.Export(moments, "", labels, body.summary_s).in_new_folder(owner.files)
    )


@for_editors.delete("/jobs/{job_id}")
def cancel(owner: Owner, caller: Caller, job_id: int) -> Job:
    """Stop a job, or give up one that was cut off."""
    owner.jobs.cancel(job := _job(owner, caller, job_id))
    return job


@for_editors.post("/jobs/{job_id}/again", status_code=202)
def repeat(owner: Owner, caller: Caller, job_id: int) -> Job:
    """Start a job again that was cut off or cancelled, or that failed. It carries on."""
    return owner.jobs.repeat(_job(owner, caller, job_id), owner.files)


def _jobs_of(owner: Owner, caller: Caller) -> list[Job]:
    is_admin = caller.role == "admin"
    return [job for job in owner.jobs.all() if is_admin or not kinds.KINDS[job.kind].is_for_admins]


def _job(owner: Owner, caller: Caller, job_id: int) -> Job:
    if job := next((job for job in _jobs_of(owner, caller) if job.id == job_id), None):
        return job
    raise UsageError(f"there is no job {job_id}")


@for_editors.get("/exports/{job_id}/video", response_class=FileResponse)
def exported_video(owner: Owner, job_id: int) -> FileResponse:
    """A finished export, for as long as its job is listed and its cases exist."""
    file, cases = _exported(owner, job_id, "video")
    record(owner.library.store, "export", "downloaded a clip", cases=cases)
    return FileResponse(file, filename=file.name)


@for_editors.get("/exports/{job_id}/sheet", response_class=FileResponse)
def exported_sheet(owner: Owner, job_id: int) -> FileResponse:
    """The contact sheet of a finished export."""
    file, cases = _exported(owner, job_id, "sheet")
    record(owner.library.store, "view", "saw a clip's contact sheet", cases=cases)
    return FileResponse(file)


def _exported(owner: Owner, job_id: int, part: str) -> tuple[Path, list[Case]]:
    """A file of a finished export, and the cases that it shows."""
    job, spec = owner.jobs.find(job_id), owner.jobs.spec_of(job_id)
    if not (job and job.state == "done" and isinstance(spec, kinds.Export)):
        raise NotFoundError(f"job {job_id} is not a finished export, or has been erased")
    cases = (owner.library.store.cases.with_id(case_id) for case_id, _, _ in spec.moments)
    return Path(job.result[part]), list(filter(None, cases))
