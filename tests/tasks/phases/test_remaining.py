import numpy as np
import pytest

from trocar import Span, Timeline
from trocar.tasks.phases.remaining.inference import Countdown, pack, unpack
from trocar.tasks.phases.remaining.training import Course, fit_estimator

LABELS = ["Open", "Dissect", "Clip", "Close"]
USUAL_S = np.array([120, 900, 200, 600])


def course(lengths_s=USUAL_S, labels=LABELS, *, duration_s=None):
    edges_s = np.cumsum([0, *lengths_s]).tolist()
    return Course(Timeline(map(Span, edges_s, edges_s[1:], labels)), duration_s or edges_s[-1])


def varied(random, count):
    return [course(USUAL_S * np.exp(random.normal(0, 0.5, 4))) for _ in range(count)]


def followed(estimator, one):
    """Rows of the truth, the estimate and its interval."""
    countdown = Countdown(estimator, LABELS)
    times_s = np.linspace(0, one.duration_s, 40, endpoint=False)
    rows = [(one.duration_s - t, *countdown.step(one.labelled.label_at(t), t)) for t in times_s]
    return np.array(rows)


@pytest.mark.parametrize("taught", [5, 40])
def test_the_interval_holds_about_four_times_in_five(taught):
    random, rows = np.random.default_rng(0), []
    for _ in range(12):
        estimator = fit_estimator(varied(random, taught), LABELS)
        rows += [followed(estimator, one) for one in varied(random, 8)]
    truth, _, low, high = np.vstack(rows).T
    assert 0.72 < np.mean((low <= truth) & (truth <= high)) < 0.9


def test_a_phase_that_drags_on_never_runs_the_time_out():
    estimator = fit_estimator(varied(np.random.default_rng(0), 10), LABELS)
    countdown = Countdown(estimator, LABELS)
    left = [countdown.step("Dissect", time_s) for time_s in (0, 900, 2700, 2600)]
    assert all(each.median_s > USUAL_S[2:].sum() for each in left)
    assert left[0].median_s > left[1].median_s
    assert left[3] == left[2]  # the clock stepped back
    assert countdown.step("Dissect", 10 * USUAL_S.sum()) is None


def test_a_repeating_exercise_counts_down_too():
    names = LABELS[:2] * 8
    estimator = fit_estimator([course([step_s] * 16, names) for step_s in (9, 10, 11)], LABELS)
    truth, median, *_ = followed(estimator, course([10] * 16, names)).T
    assert np.abs(truth - median).mean() < 2 / 3 * np.abs(truth - truth.mean()).mean()


@pytest.mark.parametrize(
    "part",
    [
        course([2], ["Clip"]),
        course([60, 60], ["Dissect", "Clip"]),
        course(USUAL_S[:3]),
        course(duration_s=3 * USUAL_S.sum()),
        course(labels="abcd"),
    ],
    ids=["clip", "excerpt", "unfinished", "partly labelled", "another procedure"],
)
def test_only_whole_operations_count(part):
    whole = varied(np.random.default_rng(1), 3)
    assert fit_estimator([*whole[:2], part], LABELS) is None
    assert pack(fit_estimator([*whole, part], LABELS)) == pack(fit_estimator(whole, LABELS))


def test_a_phase_model_that_errs_widens_the_interval():
    whole = varied(np.random.default_rng(2), 5)
    stuck = [Timeline([Span(0, one.duration_s, "Open")]) for one in whole]
    misread = [
        Course(one.labelled, one.duration_s, seen) for one, seen in zip(whole, stuck, strict=True)
    ]
    sure, unsure = (fit_estimator(each, LABELS) for each in (whole, misread))
    assert unsure.half_width[0] > 1.5 * sure.half_width[0]


def test_it_is_stored_whole_and_so_is_its_absence():
    estimator = fit_estimator(varied(np.random.default_rng(3), 4), LABELS)
    assert np.array_equal(
        followed(unpack(pack(estimator)), course()), followed(estimator, course())
    )
    assert unpack(pack(fit_estimator([], LABELS))) is None
