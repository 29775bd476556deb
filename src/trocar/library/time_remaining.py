"""The estimator of time remaining that goes with a phase model."""

from trocar.store import Store
from trocar.store.fields import of_all
from trocar.store.labels import truth_of_all
from trocar.tasks.phases.remaining.inference import FILE, Estimator, unpack
from trocar.tasks.phases.remaining.training import Course, fit_estimator
from trocar.timeline import PHASE_TRACK
from trocar.training import Model


def estimator_for(store: Store, model: Model) -> Estimator | None:
    """The model's own. If its recipe or version learnt none, one from the library's labels."""
    if FILE in model.files:
        return unpack(model.files[FILE])
    labelled, fields = truth_of_all(store, track=PHASE_TRACK), of_all(store)
    active = store.models.active()
    courses = [
        Course(labelled[case.id][PHASE_TRACK], case.duration_s)
        for case in store.cases
        if case.id in labelled
        and fields.get(case.id, {}).get("footage") != "drawn"
        and (own := active.model_for(case, "phases"))
        and own.id == model.id
    ]
    return fit_estimator(courses, model.metadata.labels)
