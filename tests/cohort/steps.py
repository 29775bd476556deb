"""Timelines and cohorts written as (label, seconds) steps."""

from hypothesis import strategies as st

from tests.labelled import catalogue
from trocar import Span, Timeline
from trocar.cohort import CaseFigures

USUAL = (("Open", 100), ("Dissect", 600), ("Clip", 200), ("Close", 100))

any_steps = st.lists(
    st.tuples(st.sampled_from(["A", "B", "C", None]), st.integers(1, 99)), max_size=9
)


def timeline(*steps):
    """A step with the label None is a gap. A third value is the span's source."""
    spans, start_s = [], 0
    for label, seconds, *source in steps:
        if label:
            spans.append(Span(start_s, start_s + seconds, label, None, *source))
        start_s += seconds
    return Timeline(spans)


def length_s(steps):
    return sum(step[1] for step in steps) or 1


def case(name, *steps):
    return CaseFigures.of(name, timeline(*steps), duration_s=length_s(steps))


def usual_steps(number):
    return [(label, seconds * (0.9 + number % 5 / 20)) for label, seconds in USUAL]


def usual_cases(count):
    return [case(f"usual-{number}", *usual_steps(number)) for number in range(count)]


def enter(library, name, *steps, **fields):
    """A labelled case with no recording."""
    with library.store.catalogue.writing():
        catalogue(library, name, duration_s=length_s(steps))
        library.set_labels(name, timeline(*steps))
        library.set_fields(name, fields)
