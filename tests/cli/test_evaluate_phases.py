import pytest

from tests.operations import PHASES, operation

UNTUNED = ("--set", "tuning_steps=0", "--set", "context_steps=0")


@pytest.fixture(scope="module")
def labelled(make_library, tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluate")
    library = make_library(folder / "library")
    for seed, name in enumerate(["[red]a", "b", "c", "unlabelled"]):
        truth = operation(folder / f"{name}.mp4", seed=seed)
        library.add(folder / f"{name}.mp4")
        if name != "unlabelled":
            library.set_labels(name, truth)
            library.set_fields(name, {"surgeon": "XXY"[seed]})
    return library


@pytest.fixture
def evaluate(labelled, trocar):
    return lambda *options: trocar("evaluate", "phases", "--library", labelled.path, *options)


def test_each_labelled_case_is_left_out_in_turn(evaluate):
    result = evaluate(*UNTUNED, "--json").json
    assert [(case["case"], case["fold"]) for case in result["cases"]] == [
        (name, name) for name in ("[red]a", "b", "c")
    ]
    assert [span["label"] for span in result["cases"][0]["offline"]] == list(PHASES)
    assert min(result["accuracy"], result["jaccard"], result["online"]["accuracy"]) > 80


def test_a_field_makes_the_folds(evaluate):
    result = evaluate(*UNTUNED, "--by", "Surgeon", "--json").json
    assert [case["fold"] for case in result["cases"]] == ["X", "X", "Y"]


def test_a_fixed_split_tunes_draws_and_leaves_the_library_as_it_was(evaluate, labelled):
    def files():
        return {path for path in labelled.path.rglob("*") if path.suffix in (".onnx", ".npy")}

    before = labelled.models(), files()
    ran = evaluate("--test", "[red]a", "--train", "b", "--set", "tuning_steps=2", "--details")
    name, *ribbons = ran.out.splitlines()[:4]
    assert (ran.code, name) == (0, "[red]a")
    assert [line.split()[0] for line in ribbons] == ["truth", "offline", "online"]
    assert "calibration error" in ran.out
    assert (labelled.models(), files()) == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--recipe", "best"], "choose from default, paper, hybrid"),
        (["--set", "steps=1"], "this recipe has tuning_steps, context_steps"),
        (["--protocol", "kind"], "no protocol 'kind'"),
        (["--by", "site"], "no field 'site'"),
        (["--train", "b"], "names the cases to test"),
        (["--test", "unlabelled"], "no labelled case matches"),
    ],
)
def test_a_wrong_call_names_its_cause(evaluate, options, cause):
    ran = evaluate(*options)
    assert ran.code == 2
    assert cause in ran.err
