"""The editors' route for a case's arrays."""

from fastapi import APIRouter, Response

from trocar.library.aliases import alias_of
from trocar.web.dependencies import Owner, PathCase
from trocar.web.schemas import download

for_editors = APIRouter(prefix="/api")


@for_editors.get("/cases/{case_id}/arrays", response_class=Response)
def download_arrays(owner: Owner, case: PathCase) -> Response:
    """The case's `features`, `descriptors` and phase `probabilities`, as a NumPy `.npz` file.

    Each has its times beside it, such as `features_times_s`, and `phases` names the columns of the
    probabilities. Those two are left out until phases have been trained.
    """
    return download(owner.library.encode_arrays(case), name=f"{alias_of(case)}.npz")
