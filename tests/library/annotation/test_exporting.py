import pytest

from tests.labelled import catalogue, timeline
from trocar.errors import UsageError
from trocar.labels import read_timeline


def test_predictions_are_exported_on_request_and_keep_their_source(trained, tmp_path):
    (file,) = trained.export_labels(tmp_path / "a.csv", cases=["patient-one"], predicted=True)
    assert read_timeline(file) == trained.phases("patient-one", predicted=True)
    assert {span.source for span in read_timeline(file)} == {"model"}


def test_cholec80_text_does_not_pass_an_accepted_prediction_off_as_truth(library, tmp_path):
    catalogue(library, "op")
    library.set_labels("op", timeline((0, 5, "a", 0.9, "model"), (5, 9, "b")))
    (file,) = library.export_labels(tmp_path / "op.txt")
    assert read_timeline(file) == timeline((5, 9, "b"))


def test_one_file_of_chapters_cannot_hold_two_cases(library, tmp_path):
    for name in ("op1", "op2"):
        catalogue(library, name)
        library.set_labels(name, timeline((0, 5, "a")))
    with pytest.raises(UsageError, match="one track of one case"):
        library.export_labels(tmp_path / "all.vtt")
    assert not (tmp_path / "all.vtt").exists()
