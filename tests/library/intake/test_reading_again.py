"""A case that Trocar 0.1.0 misread is read again, and people's work stays on its pictures."""

import time
from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest

from tests import tagged
from tests.footage import write_video
from tests.serving import serving
from trocar import Span, video
from trocar.library.annotation.edit_kinds import Mark
from trocar.video import Recording
from trocar.video.reading import AS_STORED

SHOWN = tagged.tissue()


@contextmanager
def as_released(library):
    """What is added meanwhile is read as stored, and has no record of that."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            video, "Recording", partial(Recording, readings=[AS_STORED] * 2), raising=False
        )
        yield
    library.store.catalogue.execute("UPDATE cases SET readings = '[]'")


@pytest.fixture
def late(library, tmp_path):
    """A file whose sound starts 3 s early, in a case with every kind of work."""
    path = tagged.with_sound_first(tmp_path / "late.mp4", SHOWN, lead_s=3, duration_s=8)
    with as_released(library):
        library.add(path)
    library.set_labels("late", [Span(1, 4, "Open")])
    library.edit_labels("late", edit=Mark(6, "Close"))
    library.correct_outside("late", start=5, end=6, outside=True)
    library.draw_box("late", (0.1, 0.2, 0.3, 0.4), start=2, end=8)
    library.add_note("late", time=2, text="here")
    library.collect("best", moments=[("late", 1, 2)])
    assert_work_at(library, 0)
    return path


def assert_work_at(library, by_s):
    def times(spans):
        return [(one.start_s - by_s, one.end_s - by_s) for one in spans]

    assert times(library.labels("late")["phase"]) == [(1, 4)]
    assert [at_s - by_s for one in library.label_history("late") for at_s, _ in one.marks] == [6]
    assert times(library.privacy("late").corrections) == [(5, 6)]
    assert times(box for box in library.boxes("late", survey=False)) == [(2, 8)]
    assert [note.time_s - by_s for note in library.notes()] == [2]
    assert times(library.collection("best").moments) == [(1, 2)]


@pytest.mark.parametrize("way", ["add", "check", "serve"])
def test_work_moves_with_the_clock(library, late, way):
    aliases = library.aliases()
    if way == "serve":
        with serving(library):
            deadline_s = time.monotonic() + 60
            while not library.store.cases["late"].readings and time.monotonic() < deadline_s:
                time.sleep(0.1)
    else:
        library.add(late) if way == "add" else library.check()
    assert (library.store.cases["late"].duration_s, library.aliases()) == (11, aliases)
    assert_work_at(library, 3)
    assert [outcome.status for outcome in library.add(late)] == ["unchanged"]
    assert library.check() == []


def test_nothing_moves_until_the_recording_is_back_even_if_saved_anew(library, late):
    away = late.rename(late.with_name("away.mp4"))
    library.check()
    assert_work_at(library, 0)
    with away.open("ab") as file:
        file.write(b"\0\0\0\x08free")
    library.add(away)
    assert [case.name for case in library.cases()] == ["late"]
    assert_work_at(library, 3)
    with away.open("ab") as file:
        file.write(b"\0\0\0\x08free")
    assert [outcome.status for outcome in library.add(away)] == ["relinked"]


def test_backups_from_before_and_after_restore_alike(library, make_library, late, tmp_path):
    library.backup(tmp_path / "before.zip")
    library.check()
    library.backup(tmp_path / "after.zip")
    for name in ("before", "after"):
        for target in (library, make_library(tmp_path / name)):
            assert target.restore(tmp_path / f"{name}.zip").cases == ["late"]
            assert_work_at(target, 3)


def test_a_join_and_a_split_count_the_sound(library, late, tmp_path):
    first = tagged.with_sound_first(tmp_path / "a.mp4", tagged.tissue(seed=1), lead_s=1)
    library.add([first, late], case="late")
    assert_work_at(library, 8)
    library.split("late")
    assert_work_at(library, 3)


def test_an_export_leaves_out_the_crop_and_a_box_keeps_its_place(library, tmp_path):
    def with_panel(time_s):
        return np.pad(SHOWN(time_s), ((0, 0), (0, 40), (0, 0)), constant_values=255)

    with as_released(library):
        library.add(tagged.with_crop(tmp_path / "a.mov", with_panel, right=40, duration_s=2, fps=5))
    library.draw_box("a", (0.4, 0, 0.9, 0.5))
    clip = Recording(library.clip("a", output=tmp_path / "out.mp4").file)
    pixels = next(clip.pictures())[1].to_ndarray(format="rgb24")
    assert pixels.shape == (120, 160, 3)
    assert pixels[:58, 82:].max() < 20
    assert pixels[10:110, 10:76, 0].min() > 60
    assert library.playable_file("a") is None


def test_a_plain_case_is_left_as_it_is(library, tmp_path):
    with as_released(library):
        library.add(write_video(tmp_path / "a.mp4", SHOWN, fps=5))
    before = library.store.cases["a"]
    library.check()
    after = library.store.cases["a"]
    assert (after.id, after.readings) == (before.id, (AS_STORED,))
