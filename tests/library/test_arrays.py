"""A case as arrays, and results as rows."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.operations import PHASES, operation
from trocar import UsageError, rows
from trocar.metrics import score_phases


def test_features_are_the_encoders_output_for_each_frame(trained, encoder):
    times_s, values = trained.features("unlabelled", tuned=False)
    grid = trained.features("unlabelled", tuned=False, grid=True).values
    frames = trained.store.files(trained.case("unlabelled")).frames
    assert times_s == pytest.approx(np.arange(28), abs=0.5)
    assert (values.dtype, values.shape) == (np.float32, (28, encoder.channels))
    np.testing.assert_array_equal(grid[5], encoder.encode_one(frames[5]))
    np.testing.assert_allclose(values, grid.mean((1, 2)), rtol=1e-5, atol=1e-6)
    assert not np.allclose(trained.features("unlabelled").values, values)


def test_descriptors_give_the_scores_of_search(trained):
    def moment(case, start_s, end_s):
        times_s, values = trained.descriptors(case)
        mean = values[(start_s <= times_s) & (times_s < end_s)].mean(axis=0)
        return mean / np.linalg.norm(mean)

    hit = trained.search("unlabelled", start=10, end=16)[0]
    cosine = moment("unlabelled", 10, 16) @ moment(hit.case, hit.start_s, hit.end_s)
    assert cosine == pytest.approx(hit.score, abs=2e-3)


@pytest.mark.parametrize("online", [False, True])
def test_probabilities_are_those_behind_the_timeline(trained, online):
    found = pickle.loads(pickle.dumps(trained.probabilities("unlabelled", online=online)))
    times_s, values = found
    timeline = trained.phases("unlabelled", online=online)
    assert sorted(found.labels) == sorted(PHASES)
    assert values.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert [found.labels[at] for at in values.argmax(1)] == list(map(timeline.label_at, times_s))
    assert list(pd.DataFrame(rows(found))) == ["time_s", *found.labels]


def test_merged_phases_share_a_column(trained):
    apart = pd.DataFrame(rows(trained.probabilities("unlabelled")))
    trained.rename_label("Close", to="Open")
    merged = pd.DataFrame(rows(trained.probabilities("unlabelled")))
    assert sorted(merged) == ["Dissect", "Open", "time_s"]
    np.testing.assert_allclose(merged.Open, apart.Open + apart.Close, atol=1e-6)


def test_an_untaught_procedure_has_no_probabilities(trained):
    trained.name_procedure("patient-one", "Cholecystectomy")
    trained.name_procedure("unlabelled", "Hernia repair")
    unknown = trained.probabilities("unlabelled")
    assert (unknown.labels, unknown.values.shape) == ((), (28, 0))


def test_with_no_model_there_are_features_but_no_probabilities(library, tmp_path):
    operation(tmp_path / "a.mp4", seed=0, lengths_s=(1, 1, 1))
    library.add(tmp_path / "a.mp4")
    assert len(library.features("a").values) == len(library.descriptors("a").values) == 3
    with pytest.raises(UsageError, match="no phase model"):
        library.probabilities("a")


def test_results_are_rows_that_pandas_takes(trained):
    def table(result, **options):
        return pd.DataFrame(rows(result, **options))

    truth = trained.phases("patient-one")
    assert table(truth).eval("end_s - start_s").tolist() == [8, 12, 8]
    assert set(table(trained.search("unlabelled")).case) <= set(table(trained.cases()).name)
    in_two_parts = [replace(case, readings=case.readings * 2) for case in trained.cases()]
    assert table(in_two_parts).duration_s.tolist() == [28] * 4
    assert table(trained.labels("patient-one"), key="track").track.tolist() == ["phase"] * 3
    assert table(trained.label_sets()).groupby("case").label.count().tolist() == [3] * 3
    assert table(trained.timelines()).groupby("case").source.first().tolist()[2:] == [
        "person",
        "model",
    ]
    durations = table(trained.cohort()).pivot(index="case", columns="phase", values="seconds")
    assert durations.loc["patient-two", "Dissect"] == 12
    assert table(trained.cohort().phases).set_index("phase").median_s["Dissect"] == 12
    scores = score_phases({"a": truth, "b": truth}, {"a": truth, "b": truth.within(0, 14)})
    assert table(scores).accuracy.tolist() == [75]
    assert table(scores.operations).set_index("name").accuracy.to_dict() == {"a": 100, "b": 50}
    assert table(scores.phases, key="phase").set_index("phase")["recall.mean"]["Close"] == 50
    assert table({"a": 1}).to_dict("records") == [{"name": "a", "value": 1}]
