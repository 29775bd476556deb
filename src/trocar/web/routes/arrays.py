"""The editors' route for a case's arrays."""

import io

import numpy as np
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
    library, arrays, file = owner.library, {}, io.BytesIO()
    series = {"features": library.features(case), "descriptors": library.descriptors(case)}
    if library.store.models.active().of_task("phases"):
        series["probabilities"] = library.probabilities(case)
        arrays["phases"] = np.array(series["probabilities"].labels, str)
    for name, (times_s, values) in series.items():
        arrays |= {name: values, f"{name}_times_s": times_s}
    np.savez(file, **arrays)  # type: ignore[arg-type]
    return download(file.getvalue(), name=f"{alias_of(case)}.npz")
