import pytest

from trocar import UsageError, rows

BRIEF = {"tuning_steps": "2", "context_steps": "0"}


def encoders_on_disk(library):
    return {file.name for file in library.path.glob("cases/*/*/features-*")}


def test_the_disk_holds_one_folds_features_at_a_time_and_none_afterwards(trained):
    before, extra = encoders_on_disk(trained), {}

    def watch(stage, done, total):
        if stage.endswith("Testing"):
            extra[stage] = encoders_on_disk(trained) - before

    trained.evaluate_phases(folds=2, settings=BRIEF, progress=watch)
    first, second = extra.values()
    assert first
    assert second
    assert not first & second
    assert encoders_on_disk(trained) == before


def test_a_lone_name_is_one_case(trained):
    untuned = BRIEF | {"tuning_steps": "0"}
    found = trained.evaluate_phases(test="patient-one", train="patient-two", settings=untuned)
    assert [one.case for one in found.predictions] == ["patient-one"]


@pytest.mark.parametrize("call", [{"recipe": "best"}, {"settings": {"members": "0"}}])
def test_a_wrong_search_recipe_is_refused_before_any_work(trained, call):
    stages = []
    with pytest.raises(UsageError, match=r"best|members"):
        trained.evaluate_search(**call, progress=lambda stage, *_: stages.append(stage))
    assert not stages


def test_search_takes_a_split_file_and_seeds_and_draws(trained, tmp_path):
    (tmp_path / "split.json").write_text('{"test": ["patient-two", "patient-three"]}')
    found = trained.evaluate_search(
        split=tmp_path / "split.json", seeds=2, window_s=4, settings={"labels": "off"}
    )
    assert found.tested == [["patient-three", "patient-two"]]
    maps = [row for row in rows(found) if row["mode"] == "moments"]
    assert [row["seed"] for row in maps] == [0, 1, None]
    assert found.to_dict()["map"] == pytest.approx((maps[0]["map"] + maps[1]["map"]) / 2)
    stock, ours = found.figures()["embedding"].axes
    assert [len(line.get_xdata()) for line in (*stock.lines, *ours.lines)] == [4, 6, 4] * 2
