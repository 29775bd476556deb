"""Summaries and captions."""

from itertools import pairwise

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.cohort.steps import any_steps, length_s, timeline
from tests.theatre import operation_clip
from trocar import Span, Timeline
from trocar.library.clips.summary import parts_of, summarised
from trocar.privacy.stretches import without


@given(any_steps, st.integers(0, 200), st.integers(1, 400))
def test_a_summary_has_its_length_every_phase_and_nothing_hidden(steps, hidden_s, wanted_s):
    whole, hidden = Span(0, length_s(steps)), Timeline([Span(hidden_s, hidden_s + 30)])
    parts = parts_of(whole, phases=timeline(*steps), hidden=hidden)
    excerpts = summarised(parts, wanted_s)
    spans = Timeline(span for each in excerpts for span in each)
    shown_s = sum(span.duration_s for span in without([whole], hidden))
    assert sum(s.duration_s for s in spans) == pytest.approx(min(wanted_s, shown_s), abs=0.01)
    assert all(one.end_s <= other.start_s + 1e-9 for one, other in pairwise(spans))
    assert without(spans, hidden) == spans
    assert all(excerpts) or wanted_s < len(parts)


def white_pixels(clip):
    """In the lower half of each picture."""
    with av.open(clip.file) as video:
        pictures = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    return [int((one[len(one) // 2 :].min(axis=2) > 200).sum()) for one in pictures]


def test_captions_are_labels_and_never_a_name_or_a_note(library, trocar, tmp_path):
    library.add(operation_clip(tmp_path / "Doe Jane.mp4", duration_s=8))
    library.set_labels("Doe Jane", timeline(("Präparation", 4)))
    library.set_labels("Doe Jane", Timeline([Span(5, 6, "Jane coughs")]), track="remarks")
    library.add_note("Doe Jane", time=7, text="She coughs again")

    def drawn(name, **options):
        made = library.reel(library.find(name), output=tmp_path / "out", **options)
        return white_pixels(made), made.notes

    assert min(drawn("prap", captions=True)[0]) > max(drawn("prap")[0]) + 20
    pixels, notes = drawn("coughs", captions=True)
    assert pixels == drawn("coughs")[0]
    assert "'Jane coughs' is no caption" in notes[-1]
    made = trocar("clip", "Doe Jane", "--summary", "0:03", "-o", tmp_path / "out", "--json").json
    assert made["duration_s"] == pytest.approx(3, abs=0.25)
