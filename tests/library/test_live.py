import pytest

from tests.footage import scenes, through_scope, write_video
from trocar import UsageError


def said(events):
    return [(each.time_s, each.label, each.confidence) for each in events if each.event == "phase"]


def record(path, paint, duration_s):
    # Lossless, so that the codec itself cannot carry the future back.
    return write_video(path, paint, duration_s=duration_s, fps=2, codec="ffv1")


def test_later_frames_never_change_an_online_answer(trained, tmp_path):
    whole = scenes([(0, 8), (1, 12), (2, 8)], seed=7)
    other_ending = through_scope(scenes([(5, 28)], seed=8))
    files = [
        record(tmp_path / "whole.avi", whole, 28),
        record(tmp_path / "cut.avi", whole, 12),
        record(tmp_path / "changed.avi", lambda t: whole(t) if t < 12 else other_ending(t), 28),
    ]
    first, *others = [said(trained.live(file))[:12] for file in files]
    assert len(first) == 12
    assert others == [first, first]
    trained.add(files)
    online = [trained.phases(file.stem, online=True) for file in files]
    for timeline in online:
        assert [timeline.label_at(t) for t, _, _ in first] == [label for _, label, _ in first]


def test_streaming_equals_online(trained):
    streamed = said(trained.live(trained.recordings("unlabelled")[0]))
    online = trained.phases("unlabelled", online=True)
    assert [online.label_at(time_s) for time_s, _, _ in streamed] == [each[1] for each in streamed]
    assert len(online.labels) == 3


def test_an_alert_comes_once_on_entering_a_named_phase(trained):
    events = trained.live(trained.recordings("unlabelled")[0], alert=["dissect"])
    (alert,) = [each for each in events if each.event == "alert"]
    assert alert.label == "Dissect"
    assert 8 <= alert.time_s <= 13


def test_an_alert_that_could_never_come_is_refused(trained):
    with pytest.raises(UsageError, match="the model knows Open, Dissect, Close"):
        trained.live("anything.mp4", alert=["Clipping"])
