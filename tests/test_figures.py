from xml.etree import ElementTree

import numpy as np
import pytest

from trocar import Span, Timeline, UsageError
from trocar.figures import (
    draw_average_precision,
    draw_confusion,
    draw_embedding,
    draw_timelines,
    save_figures,
)
from trocar.metrics import Spread, score_phases

LABELS = [r"$\nosuch{$", "_idle", "<b>&amp;"]
TRUTH = Timeline(Span(10 * at, 10 * at + 10, label) for at, label in enumerate(LABELS))
GUESS = Timeline([Span(0, 14, LABELS[0]), Span(14, 25, LABELS[1])])


def texts(file):
    return [node.text for node in ElementTree.parse(file).iterfind(".//{*}text")]


def test_labels_stay_text_in_every_figure(tmp_path):
    figures = {
        "timelines": draw_timelines({"$a$": {"truth": TRUTH, "ours": GUESS}}, labels=LABELS),
        "confusion": draw_confusion(score_phases(TRUTH, GUESS).confusion_s),
        "precision": draw_average_precision({"ours": dict.fromkeys(LABELS, Spread(50, 5))}),
        "embedding": draw_embedding({"ours": np.eye(3)}, classes=LABELS),
    }
    timelines, confusion, *others = save_figures(figures, tmp_path / "new", format="svg")
    assert all(set(LABELS) <= set(texts(file)) for file in (timelines, confusion, *others))
    assert "$a$" in texts(timelines)
    cells = {text.get_position(): text.get_text() for text in figures["confusion"].axes[0].texts}
    assert cells == {(0, 0): "100", (0, 1): "40", (1, 1): "60", (1, 2): "50", (3, 2): "50"}


def test_only_an_earlier_figure_is_replaced(tmp_path):
    figures = {"timelines": draw_timelines({"a": {"truth": TRUTH}}, labels=LABELS)}
    first, again = (save_figures(figures, tmp_path, format="PDF")[0].read_bytes() for _ in "12")
    assert first[:5] == again[:5] == b"%PDF-"
    assert b"Type3" not in first
    (tmp_path / "timelines.svg").write_text("<svg>somebody's own</svg>")
    with pytest.raises(UsageError, match="is no earlier figure"):
        save_figures(figures, tmp_path, format="svg")
