from dataclasses import replace

import pytest

from tests.footage import scenes, through_scope, write_video
from trocar import UsageError
from trocar.cli.phases import print_live
from trocar.library.live import LiveEvent
from trocar.library.phases import phase_model
from trocar.tasks.phases.remaining.inference import FILE
from trocar.training.model_file import write_model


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


def test_the_time_left_falls_and_its_interval_holds_the_truth(trained):
    events = list(trained.live(trained.recordings("unlabelled")[0]))
    for event in events:
        assert event.remaining_low_s < event.remaining_s < event.remaining_high_s
        assert event.remaining_s == pytest.approx(28 - event.time_s, abs=5)
    held = [each.remaining_low_s <= 28 - each.time_s <= each.remaining_high_s for each in events]
    assert sum(held) >= 0.75 * len(held)


def test_a_model_with_no_estimator_takes_the_librarys_labels_or_says_unknown(trained, tmp_path):
    model = phase_model(trained.store)
    files = {name: data for name, data in model.files.items() if name != FILE}
    write_model(replace(model, files=files), tmp_path / "older.trocar")
    trained.import_model(tmp_path / "older.trocar")
    [recording] = trained.recordings("unlabelled")
    assert next(trained.live(recording)).remaining_s == pytest.approx(28, abs=5)
    trained.remove("patient-one", with_labels=True)
    event = next(trained.live(recording))
    assert event.label == "Open"
    assert (event.remaining_s, event.remaining_low_s, event.remaining_high_s) == (None, None, None)


def test_a_terminal_gets_a_line_when_there_is_news(capsys):
    events = [LiveEvent("phase", time_s, "Open", 0.9, 5, 600, 420, 900) for time_s in range(40)]
    events += [LiveEvent(kind, 40, "Close", 0.9, 5) for kind in ("phase", "alert")]
    print_live(events)
    assert [line.strip() for line in capsys.readouterr().out.splitlines()] == [
        "0:00  Open  about 10:00 left (7:00 to 15:00)",
        "0:30  Open  about 10:00 left (7:00 to 15:00)",
        "0:40  Close  time left unknown",
        "0:40  Alert: Close has begun",
    ]


def test_an_alert_comes_once_on_entering_a_named_phase(trained):
    events = trained.live(trained.recordings("unlabelled")[0], alert=["dissect"])
    (alert,) = [each for each in events if each.event == "alert"]
    assert alert.label == "Dissect"
    assert 8 <= alert.time_s <= 13


def test_an_alert_that_could_never_come_is_refused(trained):
    with pytest.raises(UsageError, match="the model knows Open, Dissect, Close"):
        trained.live("anything.mp4", alert=["Clipping"])
