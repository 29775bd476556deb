from dataclasses import replace

import pytest

from tests.advice import raises_advised
from tests.operations import PHASES, operation
from tests.snapshots import snapshot
from trocar import Library, LibraryError, Span, Timeline, UsageError
from trocar.library.modelling import training
from trocar.library.modelling.operations import operations


def active(library):
    return {task: model.id for task, model in library.store.models.active().items()}


def relabel(library):
    """Close becomes Finish in the labels alone, so only training brings it to the predictions."""
    for case in library.cases():
        spans = library.labels(case).get("phase", ())
        new = [replace(one, label="Finish") if one.label == "Close" else one for one in spans]
        library.set_labels(case, new)


def middles(timeline):
    return tuple(timeline.label_at(time_s) for time_s in (4, 14, 24))


def test_every_case_gets_a_timeline_and_so_does_each_later_one(trained, tmp_path):
    operation(tmp_path / "later.mp4", seed=9)
    trained.add(tmp_path / "later.mp4")
    for case in ("unlabelled", "later"):
        timeline = trained.phases(case)
        assert middles(timeline) == PHASES
        assert {span.source for span in timeline} == {"model"}
    assert trained.check() == []


def test_both_models_share_one_tuned_encoder(trained):
    encoders = {model.encoder.id for model in trained.store.models.active().values()}
    assert len(encoders) == 1
    assert trained.store.encoders.stock.id not in encoders


def test_a_person_outranks_the_model_which_fills_only_long_gaps(trained):
    trained.set_labels("unlabelled", Timeline([Span(2, 6, "Close"), Span(8, 12, "Open")]))
    timeline = trained.phases("unlabelled")
    assert [timeline.label_at(t) for t in (1, 4, 7, 10, 14)] == [
        None,
        "Close",
        None,
        "Open",
        "Dissect",
    ]
    assert middles(trained.phases("unlabelled", predicted=True)) == PHASES


def test_a_quick_refit_learns_corrections_and_keeps_the_encoder(trained):
    before = trained.store.models.active()["phases"]
    relabel(trained)
    trained.train("phases", quick=True)
    assert trained.store.models.active()["phases"].encoder.id == before.encoder.id
    assert trained.phases("unlabelled").label_at(24) == "Finish"


def test_tuning_refits_the_other_model_and_ignores_excluded_cases(trained):
    trained.set_labels("unlabelled", Timeline([Span(0, 28, "Secret")]))
    results = trained.train("phases", exclude=["unlabelled"], seed=1)
    assert [result.model.task for result in results] == ["phases", "search"]
    assert all("Secret" not in result.model.labels for result in results)
    assert len({model.encoder.id for model in trained.store.models.active().values()}) == 1


def test_the_other_model_follows_an_encoder_tuned_to_order_and_keeps_its_settings(trained):
    trained.train("search", quick=True, settings={"members": "1", "updates": "5"})
    trained.train("phases", settings={"tuning_steps": "2", "context_steps": "0"})
    models = trained.store.models.active()
    final = trained.store.encoders.shared_tuning.final.encoder
    assert {model.encoder.id for model in models.values()} == {final.id}
    assert models["search"].about["settings"]["members"] == 1


@pytest.mark.parametrize("bound", ["_UNLABELLED_CASES", "ENOUGH_FRAMES"])
def test_cases_with_nothing_to_learn_from_are_only_sampled(trained, monkeypatch, bound):
    for name in ("patient-two", "patient-three"):
        trained.set_labels(name, Timeline())
    trained.set_labels("patient-two", Timeline([Span(0, 5, "Hook")]), track="tools")
    monkeypatch.setattr(training, bound, 1)
    examples = training._examples(trained.store, excluded=[], seed=0)
    kinds = sorted((bool(one.phases), "tools" in one.tracks) for one in examples)
    assert kinds == [(False, False), (False, True), (True, False)]


def test_a_quick_refit_never_throws_away_a_restored_encoder(trained, tmp_path):
    trained.backup(tmp_path / "backup.zip")
    restored = Library(tmp_path / "restored")
    restored.restore(tmp_path / "backup.zip")
    with raises_advised(UsageError, match="without --quick"):
        restored.train(quick=True)


def test_a_quick_refit_never_carries_a_withdrawn_case_into_a_new_model(trained):
    case = next(case for case in trained.cases() if trained.labels(case))
    trained.set_labels(case, [])
    [refitted] = trained.train("phases", quick=True)
    assert refitted.model.id in {model.id for model in trained.holders(case).models}
    trained.remove(case, withdrawn=True)
    with raises_advised(UsageError, match=r"consent was withdrawn.*without --quick"):
        trained.train(quick=True)


def test_the_old_models_serve_until_the_new_are_complete(trained):
    before, timeline = active(trained), trained.phases("unlabelled")
    relabel(trained)

    def stop_half_way(stage, done, total):
        if stage == "Applying" and done > total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        trained.train(quick=True, progress=stop_half_way)
    assert (active(trained), trained.phases("unlabelled")) == (before, timeline)
    assert trained.check() == []
    trained.train(quick=True)
    assert trained.phases("unlabelled").label_at(24) == "Finish"


def test_a_case_added_during_a_switch_gets_the_new_model(trained, tmp_path):
    operation(tmp_path / "meanwhile.mp4", seed=9)
    relabel(trained)

    def add_once(stage, done, total):
        if stage == "Applying" and len(trained.cases()) == 4:
            Library(trained.path).add(tmp_path / "meanwhile.mp4")

    trained.train("phases", quick=True, progress=add_once)
    assert trained.phases("meanwhile").label_at(24) == "Finish"


def test_one_training_at_a_time(trained):
    with Library(trained.path).store.models_lock(), pytest.raises(LibraryError, match="try again"):
        trained.train()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ({"task": "tools"}, "phases or search"),
        ({"exclude": ["nobody"]}, "no case 'nobody'"),
        ({"exclude": ["patient-one"], "quick": True}, "has learnt from patient-one"),
        ({"settings": {"a": "1"}}, "name phases or search"),
        ({"task": "phases", "recipe": "other"}, "other"),
    ],
)
def test_a_wrong_call_changes_nothing(trained, call, message):
    before = snapshot(trained)
    with pytest.raises(UsageError, match=message):
        trained.train(**call)
    assert snapshot(trained) == before


def test_resampling_keeps_labels_and_models(trained):
    labels, models = trained.labels("patient-one"), active(trained)
    trained.resample(2)
    assert len(trained.store.files(trained.case("patient-one")).frames) == 56
    assert (trained.labels("patient-one"), active(trained)) == (labels, models)
    assert middles(trained.phases("unlabelled")) == PHASES
    assert len(list(trained.path.glob("cases/*/*"))) == 4
    assert trained.check() == []


def test_resampling_does_not_make_tuned_on_operations_look_unseen(trained):
    trained.resample(2)
    labelled = [each for each in operations(trained.store, trained.cases()) if each.phases]
    assert {each.key for each in labelled} == trained.store.encoders.shared_tuning.final.seen


def test_drawn_cases_are_never_learnt_from_beside_real_ones(trained):
    def learnt_from():
        return {each.name for each in operations(trained.store, trained.cases())}

    trained.set_fields("patient-one", {"footage": "drawn"})
    assert learnt_from() == {"patient-two", "patient-three", "unlabelled"}
    for name in ("patient-two", "patient-three"):
        trained.set_fields(name, {"footage": "drawn"})
    assert len(learnt_from()) == 4
