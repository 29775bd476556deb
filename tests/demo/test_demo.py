from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from tests.cohort.steps import enter, timeline
from trocar import Library, Timeline
from trocar.cohort import CaseFigures, summarise
from trocar.demo import filming
from trocar.demo.scripts import Phase, scripts
from trocar.library import demo_cases
from trocar.privacy.insets import find_insets
from trocar.video import Frame


def hurried(script):
    """A second for each phase."""
    phases = Timeline(
        replace(span, start_s=at, end_s=at + 1) for at, span in enumerate(script.phases)
    )
    outside_s = min(script.duration_s - script.phases.end_s, 2)
    return replace(script, phases=phases, duration_s=phases.end_s + outside_s)


@pytest.fixture
def brief(monkeypatch):
    """A labelled operation that ends outside the body, and an unlabelled one."""
    monkeypatch.setattr(demo_cases, "scripts", lambda: [hurried(one) for one in scripts()[2:4]])


@pytest.mark.parametrize("all_have_phases", [False, True])
def test_one_drawn_case_is_unusual_in_length_and_in_order(all_have_phases):
    cohort = summarise(
        CaseFigures.of(one.name, one.phases, duration_s=one.duration_s)
        for one in scripts()
        if one.is_labelled or all_have_phases
    )
    assert {(found.case, found.kind) for found in cohort.findings} == {
        ("drawn-07", "long"),
        ("drawn-07", "order"),
    }


def test_the_demo_is_marked_searchable_and_keeps_edits(brief, library, trocar):
    assert trocar("demo", "--json").json["cases"] == ["drawn-03", "drawn-04"]
    assert {fields["footage"] for fields in library.fields().values()} == {"drawn"}
    assert library.labels("drawn-03")["phase"].labels == tuple(Phase)
    assert not library.labels("drawn-04")
    assert "drawn operations" in library.report().cohort.notes[0]
    assert library.search("drawn-03", start=1, end=3)[0].case == "drawn-04"

    inside, ending_outside = library.privacy("drawn-04"), library.privacy("drawn-03")
    assert not any([inside.is_withheld, inside.hidden, ending_outside.is_withheld])
    assert (ending_outside.hides(1), ending_outside.hides(8)) == (False, True)

    library.set_labels("drawn-03", edited := timeline(("Mine", 3)))
    assert str(library.path) in trocar("demo").out
    assert library.phases("drawn-03") == edited


def test_nothing_that_is_drawn_stays_framed_like_an_inset(monkeypatch):
    """Even if every small part were taken for a room. Large ones plainly show tissue."""
    monkeypatch.setattr(filming, "FRAME_RATE", 1)
    monkeypatch.setattr(filming, "_TISSUE_EVERY_FRAMES", 1)
    views = (Image.fromarray(one[8:-8, 88:-88]) for one in filming.film(scripts()[3]))
    jpegs = [Frame.from_pixels(0, np.asarray(view.resize((224, 224)))).jpeg for view in views]
    boxes = find_insets(
        jpegs,
        np.arange(len(jpegs), dtype=float),
        duration_s=len(jpegs),
        content_of=lambda parts: ["room" if max(parts[0].size) < 70 else "tissue"],
    )
    assert [box for box in boxes if box.end_s - box.start_s > 6] == []


def test_a_library_with_a_real_case_is_refused(library, trocar):
    enter(library, "real", ("Open", 10))
    ran = trocar("demo")
    assert ran.code == 2
    assert "holds real cases" in ran.err
    assert not (library.path / "recordings").exists()


def test_the_default_library_is_left_for_real_cases(make_library, tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_data_path", lambda name: tmp_path)
    monkeypatch.setattr(demo_cases, "scripts", lambda: [hurried(scripts()[0])])
    monkeypatch.delenv("TROCAR_LIBRARY")
    make_library(tmp_path / "demo")
    drawn = Library().demo()
    assert (drawn.path, len(drawn.cases())) == (tmp_path / "demo", 1)
    assert not Library().exists


def test_cancelling_leaves_no_half_drawn_recording(library):
    def cancel(stage, done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        library.demo(progress=cancel)
    assert not any((library.path / "recordings" / "drawn").iterdir())
