from statistics import fmean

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


def test_a_split_file_and_seeds_give_predictions_that_score_the_same(evaluate, trocar, tmp_path):
    (tmp_path / "split.csv").write_text("Video;Set\nB.mp4;Train\nc;val\n[red]a;test\n")
    ran = evaluate(
        *UNTUNED,
        *("--split", tmp_path / "split.csv", "--seeds", "3,5", "--json"),
        *("--predictions", tmp_path / "out", "--figures", tmp_path / "out", "--format", "svg"),
    )
    result = ran.json
    assert [(case["case"], case["seed"]) for case in result["cases"]] == [
        ("[red]a", 3),
        ("[red]a", 5),
    ]
    assert "in val or not in the split: c" in ran.err
    for mode, expected in (("offline", result), ("online", result["online"])):
        files = [tmp_path / "out" / f"{mode}-seed{seed}.csv" for seed in (3, 5)]
        scored = [trocar("score", tmp_path / "out/truth.csv", one, "--json").json for one in files]
        for name in ("accuracy", "jaccard", "edit", "kappa"):
            assert fmean(one[name] for one in scored) == pytest.approx(expected[name])
    drawn = {file.stem: file.read_text("utf-8") for file in tmp_path.glob("out/*.svg")}
    assert len(drawn) == 5
    assert all("Dissect" in figure and "[red]a" not in figure for figure in drawn.values())


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("case,split\nb,train\nunlabelled,test", "unlabelled has no phase labels"),
        ("case,one,two\nb,train,train\nc,test,test", "c is tested in both one and two"),
    ],
)
def test_a_split_that_does_not_fit_the_library_is_refused(evaluate, rows, cause, tmp_path):
    (tmp_path / "split.csv").write_text(rows)
    assert cause in evaluate("--split", tmp_path / "split.csv").err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--recipe", "best"], "choose from default, paper, hybrid"),
        (["--set", "steps=1"], "this recipe has tuning_steps, context_steps"),
        (["--protocol", "kind"], "no protocol 'kind'"),
        (["--by", "site"], "no field 'site'"),
        (["--seeds", "1,1"], "different numbers"),
        (["--seeds", "many"], "a count, or a list"),
        (["--format", "docx"], "figures are svg, pdf, png"),
        (["--figures", __file__], "not a folder"),
        (["--split", "a.csv", "--by", "surgeon"], "a split file names all"),
        (["--train", "b"], "names the cases to test"),
        (["--test", "unlabelled"], "no labelled case matches"),
    ],
)
def test_a_wrong_call_names_its_cause(evaluate, options, cause):
    ran = evaluate(*options)
    assert ran.code == 2
    assert cause in ran.err
