import pytest

from trocar import Span, Timeline
from trocar.tasks.phases.evaluation import Evaluation, Prediction


def test_calibration_error_weighs_each_level_of_confidence_by_its_labelled_time():
    truth = Timeline([Span(0, 40, "a"), Span(40, 100, "b")])
    # Right for 80% of the first span, as it says; for all of the second, which says 60%.
    offline = Timeline([Span(0, 50, "a", 0.8), Span(50, 200, "b", 0.6)])
    online = Timeline([Span(0, 200, "a", 1.0)])
    evaluation = Evaluation("default", [Prediction("case", "fold", 200, truth, offline, online)])
    result = evaluation.to_dict()
    assert (result["accuracy"], result["calibration_error"]) == pytest.approx((90, 20))
    assert result["online"]["calibration_error"] == pytest.approx(60)
