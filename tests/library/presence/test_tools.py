"""Tools and events: learnt from some cases, predicted for the rest, and corrected."""

import numpy as np
import pytest

from tests.presence import agreement, film, tools_of
from trocar import Span, Timeline, UsageError
from trocar.library.annotation.edit_kinds import Redo, Undo
from trocar.library.modelling.operations import operations
from trocar.library.presence.judging import Judge, MoveEdge
from trocar.library.presence.tracks import presence_of, presence_of_all
from trocar.training.targets import tool_presence


@pytest.fixture
def trained(library):
    for name in "ab":
        library.set_labels(name, tools_of(name), track="tools")
    library.train("presence")
    return library


def edit(library, change):
    library.edit_labels("c", edit=change, track="tools")


def hooks(library):
    return [span for span in library.presence("c")["tools"] if span.label == "Hook"]


def taught(library, case, label):
    [operation] = operations(library.store, [library.case(case)])
    return tool_presence(operation, [label])[:, 0]


def test_tools_are_predicted_where_nobody_labelled_them(trained, tmp_path, trocar):
    trained.add(film(tmp_path, "later"))
    for name in ("c", "d", "later"):
        found = trained.presence(name)["tools"]
        assert {span.source for span in found} == {"model"}
        assert min(agreement(found, name, tool) for tool in ("Grasper", "Hook")) > 0.85
        assert trained.labels(name) == {}
    assert trained.presence("a") == {"tools": tools_of("a")}
    assert trained.models()[-1].estimate["mAP"] > 90
    (note,) = trained.models()[-1].notes
    assert note.startswith("How well each is told from its absence, out of 100: Grasper ")
    assert trained.check() == []
    assert len(trocar("presence", "later", "--json").json["tracks"]["tools"]) == len(found)


@pytest.mark.torch
def test_plain_training_learns_any_track_and_leaves_the_results_in_their_order(library):
    library.set_labels("a", [Span(12, 18, "Smoke")], track="events")
    library.correct_outside("b", start=0, end=3, outside=True)
    results = library.train()
    assert [one.model.task for one in results] == ["search", "presence"]
    assert results[1].model.labels == ["Smoke"]
    assert library.presence("c")["events"].label_at(3) == "Smoke"


def test_one_correction_judges_only_its_own_stretch_and_label(trained):
    before = trained.presence("c")["tools"]
    edit(trained, Judge(1, 3, "hook"))
    edit(trained, Judge(14, 16, "Hook", present=False))
    expected = np.full(30, np.nan)
    expected[1:3], expected[14:16] = 1, 0
    np.testing.assert_array_equal(taught(trained, "c", "Hook"), expected)
    assert np.isnan(taught(trained, "c", "Grasper")).all()
    assert trained.labels("c") == {"tools": Timeline([Span(1, 3, "Hook")])}

    seen = Timeline(hooks(trained))
    assert [seen.label_at(time_s) for time_s in (2, 13, 15, 17)] == ["Hook", "Hook", None, "Hook"]
    for _ in range(2):
        edit(trained, Undo())
    assert trained.presence("c")["tools"] == before
    assert np.isnan(taught(trained, "c", "Hook")).all()
    for _ in range(2):
        edit(trained, Redo())
    np.testing.assert_array_equal(taught(trained, "c", "Hook"), expected)


def test_moving_a_predicted_edge_says_only_what_it_passes_over(trained):
    [guess] = hooks(trained)
    edit(trained, MoveEdge(guess.end_s, 21, "Hook"))
    edit(trained, MoveEdge(guess.start_s, 14, "Hook"))
    assert [(span.start_s, span.end_s, span.source) for span in hooks(trained)] == [
        (14, guess.end_s, "model"),
        (guess.end_s, 21, "person"),
    ]
    edit(trained, Judge(0, 30, "Hook", present=None))
    assert hooks(trained) == [guess]
    with pytest.raises(UsageError, match="no edge"):
        edit(trained, MoveEdge(1, 2, "Hook"))


def test_a_label_painted_later_is_not_absent_from_whole_tracks(trained):
    edit(trained, Judge(0, 6, "Stapler"))
    edit(trained, Judge(6, 18, "Stapler", present=False))
    trained.train("presence")
    assert Timeline(s for s in trained.presence("a")["tools"] if s.source == "model").labels == (
        "Stapler",
    )


def test_tools_of_one_procedure_are_not_predicted_on_another(library):
    for name, procedure in zip("abcd", ["Gallbladder"] * 3 + ["Hernia"], strict=True):
        library.set_fields(name, {"procedure": procedure})
    library.set_labels("a", tools_of("a"), track="tools")
    library.train("presence")
    assert library.models()[-1].notes == [
        "No score yet for Grasper, Hook: that takes another labelled case."
    ]
    c, d = (presence_of_all(library.store)[library.case(name).id] for name in "cd")
    assert (c.is_judged("tools", "hook"), d.is_judged("tools", "hook")) == (True, False)
    assert (bool(c.tracks["tools"]), d.tracks) == (True, {})

    library.set_fields("d", {"procedure": "gallbladder"})
    now = presence_of_all(library.store)
    assert now[library.case("c").id] is c
    assert now[library.case("d").id] == presence_of(library.store, library.case("d"))
    assert agreement(library.presence("d")["tools"], "d", "Hook") > 0.85


def test_nothing_is_predicted_in_a_hidden_stretch(trained):
    trained.correct_outside("c", start=13, end=17, outside=True)
    assert trained.presence("c")["tools"]
    assert not trained.presence("c")["tools"].within(13, 17)


def test_an_export_that_comes_back_judges_no_more(trained, tmp_path):
    edit(trained, Judge(1, 3, "Hook"))
    trained.set_labels("c", trained.labels("c")["tools"], track="tools")
    assert np.isfinite(taught(trained, "c", "Hook")).sum() == 2


def test_predicted_tools_are_found_by_name_and_narrow_a_search(trained):
    hits = trained.find("hook", within="c", on_note=(notes := []).append)
    assert [(hit.start_s, hit.source) for hit in hits] == [
        (span.start_s, "model") for span in hooks(trained)
    ]
    assert hits
    assert trained.search("a", start=0, end=2, within="c", labels="hook", on_note=notes.append)
    assert notes == []
