import json

import numpy as np
import pytest

from trocar import Span, Timeline, TimeSeries, rows
from trocar.scoring import score_files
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


def test_scores_are_means_over_seeds_and_survive_being_written(tmp_path):
    truth = Timeline([Span(0, 40, "a"), Span(40, 100, "b")])

    def run(seed, change_s, then):
        guess = Timeline(
            [Span(0, change_s, "a", 1, "model"), Span(change_s, 100, then, 1, "model")]
        )
        return Prediction("=case 1", "fold", 100, truth, guess, guess, seed)

    evaluation = Evaluation("default", [run(0, 50, "b"), run(1, 70, "b"), run(2, 20 + 1 / 3, "c")])
    accuracies = [90, 70, 20.333]
    spread = evaluation.summary("offline")["accuracy"]
    assert (spread.mean, spread.sd) == pytest.approx(
        (np.mean(accuracies), np.std(accuracies, ddof=1))
    )
    assert evaluation.offline.accuracy == spread.mean
    assert evaluation.offline.confusion_s["b"]["c"] == 20
    assert [row["accuracy"] for row in rows(evaluation)[::2]] == pytest.approx(accuracies)
    assert json.loads(json.dumps(evaluation.to_dict(), allow_nan=False))["seeds"] == [0, 1, 2]
    written_truth, *_, last = evaluation.write_predictions(tmp_path)
    assert (
        score_files(written_truth, last).scores.to_dict() == evaluation.by_seed[2].online.to_dict()
    )


def test_average_precision_ranks_the_labelled_frames_of_all_cases():
    def case(name, labels, values):
        truth = Timeline([Span(0, 1, "a"), Span(1, 2, "b")])  # the third frame is unlabelled
        series = TimeSeries(np.arange(3.0), np.array(values)).labelled(labels)
        return Prediction(name, name, 3, truth, truth, truth, probabilities={"offline": series})

    first = case("first", ["a", "b"], [[0.9, 0.1], [0.7, 0.3], [1, 0]])
    second = case("second", ["b", "a"], [[0.4, 0.6], [0.8, 0.2], [1, 0]])
    found = Evaluation("default", [first, second]).per_class_ap("offline")
    assert [found[label].mean for label in "ab"] == pytest.approx([100 * (1 + 2 / 3) / 2] * 2)
