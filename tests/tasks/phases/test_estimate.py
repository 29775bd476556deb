from tests.labelled import timeline
from trocar.tasks.phases.default.estimate import are_whole, weighted_scores


def test_no_number_of_clips_counts_as_an_operation():
    labels = [timeline((0, length_s, "A")) for length_s in [1500, 4000, *[2] * 50]]
    assert are_whole(labels) == [True, True, *[False] * 50]


def test_operations_weigh_by_their_labelled_time():
    truth = [timeline((0, 300, "A")), timeline((0, 100, "A"))]
    predicted = [timeline((0, 300, "A")), timeline((0, 100, "B"))]
    assert weighted_scores(truth, predicted)["accuracy"] == 75
