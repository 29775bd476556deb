import pytest

from tests.operations import PHASES, operation


@pytest.fixture
def labelled(library, tmp_path):
    for seed, name in enumerate(["taught", "unseen"]):
        truth = operation(tmp_path / f"{name}.mp4", seed=seed, lengths_s=(3, 3, 3))
        library.add(tmp_path / f"{name}.mp4")
        if name == "taught":
            library.set_labels(name, truth)
    return library


def short(*more):
    pairs = ["backbone=test_resnet", "weights=untrained", "epochs=1", *more]
    return [word for pair in pairs for word in ("--set", pair)]


@pytest.mark.parametrize(
    ("recipe", "more"), [("paper", "encoder_epochs=1"), ("hybrid", "frames=3")]
)
def test_a_phase_recipe_gives_every_case_a_timeline(labelled, trocar, tmp_path, recipe, more):
    trained = trocar("train", "phases", "--recipe", recipe, *short(more))
    assert trained.code == 0
    assert "not calibrated" in trained.out + trained.err
    labelled.export_model("phases", tmp_path / "handed-on")
    assert labelled.import_model(tmp_path / "handed-on").recipe == recipe
    for mode in ([], ["--online"]):
        spans = trocar("phases", "unseen", "--json", *mode).json["spans"]
        assert (spans[0]["start_s"], spans[-1]["end_s"]) == (0, 9)
        assert {span["label"] for span in spans} <= set(PHASES)


def test_the_search_recipe_takes_over_search(labelled, trocar):
    trained = trocar("train", "search", "--recipe", "paper", *short("frames=3"))
    assert "consecutive stored frames" in trained.out + trained.err
    hits = trocar("search", "taught", "--start", 3, "--end", 6, "--json").json["hits"]
    assert {hit["case"] for hit in hits} == {"unseen"}
