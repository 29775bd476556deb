import threading
from contextlib import contextmanager
from queue import Queue

import pytest

from tests.footage import counter_clip, scenes_clip
from trocar import Span, Timeline, UsageError
from trocar.library.intake.grouping import Grouping
from trocar.library.intake.watching import SettleTimer


@pytest.fixture
def inbox(tmp_path):
    (tmp_path / "inbox").mkdir()
    return tmp_path / "inbox"


@contextmanager
def watching(library, folder, **options):
    """Gives a function that waits for the next outcome."""
    outcomes, stop = Queue(), threading.Event()
    options |= {"settle_s": 0.1, "stop": stop, "on_outcome": outcomes.put}
    thread = threading.Thread(target=library.watch, args=[folder], kwargs=options)
    thread.start()
    try:
        yield lambda: outcomes.get(timeout=60)
    finally:
        stop.set()
        thread.join()


def append(path, content):
    with path.open("ab") as file:
        file.write(content)


def test_a_file_is_ready_only_after_lying_still_and_then_once(inbox):
    timer, file = SettleTimer(settle_s=30), inbox / "a.mp4"

    def is_ready(now_s):
        return bool(timer.ready(Grouping().find([inbox]), now_s=now_s))

    for now_s in 0, 20, 40:
        append(file, b"more")
        assert not is_ready(now_s)
    assert [is_ready(69), is_ready(70)] == [False, True]
    timer.tried(file, failed=False)
    assert not is_ready(10**6)


def test_a_failure_is_told_once_and_not_tried_for_ever(inbox):
    timer, file, told = SettleTimer(settle_s=30), inbox / "a.mp4", []
    append(file, b"no video")
    for now_s in range(0, 100_000, 100):
        if timer.ready(Grouping().find([inbox]), now_s=now_s):
            told.append(timer.tried(file, failed=True))
    assert told == [True, False, False]


def test_an_mp4_is_added_once_its_index_is_written(library, inbox, tmp_path):
    whole = counter_clip(tmp_path / "whole.mp4", fps=5).read_bytes()
    append(inbox / "a.mp4", whole[: whole.rindex(b"moov") - 4])
    with watching(library, inbox) as next_outcome:
        assert "no readable index" in next_outcome().notes[0]
        append(inbox / "a.mp4", whole[whole.rindex(b"moov") - 4 :])
        assert next_outcome().status == "added"


@pytest.mark.parametrize("name", ["a.ts", "a.mkv"])
def test_a_recording_that_paused_stays_one_case(library, inbox, tmp_path, name):
    whole = scenes_clip(tmp_path / name, [0, 1], keyframe_every=5).read_bytes()
    append(inbox / name, whole[: len(whole) // 2])
    with watching(library, inbox) as next_outcome:
        assert next_outcome().status == "added"
        library.set_labels("a", labels := Timeline([Span(0, 1, "Open")]))
        append(inbox / name, whole[len(whole) // 2 :])
        grown = next_outcome()
        assert (grown.status, grown.notes[0]) == (
            "joined",
            "a is now 0:08 long, and keeps its labels",
        )
    assert [(case.name, case.duration_s, case.damage) for case in library.cases()] == [("a", 8, [])]
    assert library.labels("a") == {"phase": labels}


def test_a_later_part_lengthens_its_folders_case(library, inbox, tmp_path):
    scenes_clip(inbox / "op" / "1.mp4", [0], scene_s=2)
    with watching(library, inbox, each_folder=True) as next_outcome:
        assert next_outcome().case == "op"
        scenes_clip(tmp_path / "2.mp4", [1], scene_s=1).rename(inbox / "op" / "2.mp4")
        assert next_outcome().status == "joined"
    assert [(case.name, case.duration_s) for case in library.cases()] == [("op", 3)]


def test_only_a_folder_can_be_watched(library, inbox):
    with pytest.raises(UsageError, match="not a folder"):
        library.watch(inbox / "absent")
