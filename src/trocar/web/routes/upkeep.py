"""An admin's routes for backing up, restoring and checking the library."""

from pathlib import Path

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse

from trocar.access.visible import NotFoundError
from trocar.files import move
from trocar.jobs.queue import Job
from trocar.jobs.upkeep import Backup, Check, Restore
from trocar.library.audit.events import record
from trocar.store.scratch import noted_cases
from trocar.web.dependencies import Owner
from trocar.web.receiving import BINARY_BODY, received
from trocar.web.schemas import Body

for_admins = APIRouter(prefix="/api")


class BackupBody(Body):
    uploads: bool = True


@for_admins.post("/jobs/backup", status_code=202)
def back_up(owner: Owner, body: BackupBody) -> Job:
    """Make a backup to download. It replaces the last one, and goes when any case is removed."""
    for old in owner.jobs.all():
        if old.kind == Backup.kind and old.is_finished:
            owner.jobs.forget(old)
    return owner.jobs.start(Backup(str(owner.files.new_scratch_folder()), body.uploads))


@for_admins.get("/backups/{job_id}", response_class=FileResponse)
def download_backup(owner: Owner, job_id: int) -> FileResponse:
    """The backup that a finished job made."""
    job = owner.jobs.find(job_id)
    if not job or (job.kind, job.state) != (Backup.kind, "done"):
        raise NotFoundError(f"job {job_id} is not a finished backup, or has been erased")
    store, file = owner.library.store, Path(job.result["file"])
    ids = noted_cases(file.parent)
    record(store, "export", "downloaded a backup", cases=[c for c in store.cases if c.id in ids])
    return FileResponse(file, filename=file.name)


@for_admins.post("/jobs/restore", status_code=202, openapi_extra=BINARY_BODY)
async def restore(owner: Owner, request: Request) -> Job:
    """Restore the backup in the body, onto the uploads and the offered folders' recordings."""
    async with received(request, "backup") as file:
        return await run_in_threadpool(_start_restoring, owner, file)


def _start_restoring(owner: Owner, file: Path) -> Job:
    paths = list(map(str, owner.folders.every_recording()))
    spec = Restore(str(owner.files.new_scratch_folder()), paths)
    move(file, spec.file)
    return owner.jobs.start(spec)


@for_admins.post("/jobs/check", status_code=202)
def check(owner: Owner) -> Job:
    """Verify the library, and rebuild what is derived."""
    return owner.jobs.start(Check())
