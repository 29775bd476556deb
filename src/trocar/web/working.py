"""The owner's routes for long work: adding, training and exporting."""

from dataclasses import dataclass

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from pydantic import Field

from trocar.library.clips.clipping import MOST_MOMENTS
from trocar.library.showing import shapes
from trocar.library.showing.desk import Queue, ShownModel
from trocar.library.showing.jobs import Job
from trocar.library.showing.offered import Entry, Place
from trocar.web.editing import Order, Owner
from trocar.web.receiving import BINARY_BODY, received

router = APIRouter(prefix="/api")


class AddOrder(Order):
    places: list[Place] = Field(min_length=1, description="The parts of a case go in this order.")
    case: str | None = Field(None, description="Makes them the parts of one case of this name.")
    fps: float | None = Field(None, gt=0, description="The rate of folders of frames among them.")


class SplitOrder(Order):
    case_id: str


class TrainOrder(Order):
    quick: bool = False


class SwitchOrder(Order):
    number: int


class ExportOrder(Order):
    moments: list[shapes.Moment] = Field(min_length=1, max_length=MOST_MOMENTS)


@dataclass(frozen=True, slots=True)
class Entries:
    entries: list[Entry]


@dataclass(frozen=True, slots=True)
class JobList:
    jobs: list[Job]


@dataclass(frozen=True, slots=True)
class ModelList:
    models: list[ShownModel]


@router.get("/folders")
def folders(desk: Owner, folder: int | None = None, path: str = "") -> Entries:
    """The folders that recordings may be added from, or what lies at a place in one."""
    offered = desk.folders
    return Entries(offered.tops() if folder is None else offered.entries(Place(folder, path)))


@router.post("/uploads", status_code=201, openapi_extra=BINARY_BODY)
async def upload(desk: Owner, request: Request, name: str, beside: str | None = None) -> Place:
    """Keep the recording in the body. The answer is the place to add it from.

    `beside` is the path of an earlier upload whose folder it shares.
    """
    async with received(request, name) as file:
        return await run_in_threadpool(desk.keep_upload, file, beside=beside)


@router.get("/queue")
def queue(desk: Owner) -> Queue:
    """The cases that most need a person's look."""
    return desk.queue()


@router.get("/models")
def models(desk: Owner) -> ModelList:
    return ModelList(desk.models())


@router.get("/jobs")
def jobs(desk: Owner) -> JobList:
    desk.forget_removed()
    return JobList(desk.jobs.all())


@router.post("/jobs/add", status_code=202)
def add(desk: Owner, order: AddOrder) -> Job:
    return desk.start_adding_from(order.places, case=order.case, fps=order.fps)


@router.post("/jobs/split", status_code=202)
def split(desk: Owner, order: SplitOrder) -> Job:
    """Undo the last join of a case."""
    return desk.start_splitting(order.case_id)


@router.post("/jobs/train", status_code=202)
def train(desk: Owner, order: TrainOrder) -> Job:
    return desk.start_training(quick=order.quick)


@router.post("/jobs/switch", status_code=202)
def switch_model(desk: Owner, order: SwitchOrder) -> Job:
    return desk.start_switching(order.number)


@router.post("/jobs/outside", status_code=202)
def learn_outside(desk: Owner) -> Job:
    """Judge every case again, in the light of all out-of-body corrections."""
    return desk.start_learning_outside()


@router.post("/jobs/export", status_code=202)
def export(desk: Owner, order: ExportOrder) -> Job:
    """Join moments into a clip that is safe to show. The job's notes say what was hidden."""
    return desk.start_export(order.moments)


@router.delete("/jobs/{job_id}")
def cancel(desk: Owner, job_id: int) -> Job:
    desk.forget_removed()
    return desk.jobs.cancel(job_id)


@router.get("/exports/{job_id}/video", response_class=FileResponse)
def exported_video(desk: Owner, job_id: int) -> FileResponse:
    file = desk.exported(job_id, "video")
    return FileResponse(file, filename=file.name)


@router.get("/exports/{job_id}/sheet", response_class=FileResponse)
def exported_sheet(desk: Owner, job_id: int) -> FileResponse:
    return FileResponse(desk.exported(job_id, "sheet"))
