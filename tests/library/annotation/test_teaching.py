import pytest

from tests.footage import scenes_clip
from trocar import UsageError


@pytest.fixture
def taught(library, tmp_path):
    for seed, name in enumerate("ab"):
        library.add(scenes_clip(tmp_path / f"{name}.mp4", [0], seed=seed))
    library.add_note("a", time="0:02", text="Vue critique  réalisée", shared=True)
    library.add_note("b", time=1, text="100% sure")
    library.collect("Views", moments=[("b", 0, 1), ("a", 1, 99), ("b", 0, 1)])
    return library


def moments_of(library, name="Views"):
    names = {case.id: case.name for case in library.cases()}
    return [(names[m.case_id], m.start_s, m.end_s) for m in library.collection(name).moments]


def test_notes_are_found_by_words_in_any_order_case_and_accent(taught):
    assert [note.time_s for note in taught.notes("REALISEE vue")] == [2]
    assert [note.text for note in taught.notes("%")] == ["100% sure"]


@pytest.mark.parametrize(("time", "text"), [(5, "late"), (1, " "), (1, "x" * 2001)])
def test_a_note_needs_a_moment_and_some_text(taught, time, text):
    with pytest.raises(UsageError):
        taught.add_note("a", time=time, text=text)


def test_a_collection_keeps_its_order_and_no_moment_twice(taught):
    assert moments_of(taught, "views") == [("b", 0, 1), ("a", 1, 4)]
    first, second = taught.collection("Views").moments
    taught.collect("VIEWS", moments=[("a", 0, 1)])
    taught.change_collection("Views", order=[second.id, first.id], name="Best")
    assert moments_of(taught, "Best") == [("a", 1, 4), ("b", 0, 1), ("a", 0, 1)]


def test_a_bad_moment_leaves_no_half_made_collection(taught):
    with pytest.raises(UsageError, match="no moment"):
        taught.collect("New", moments=[("a", 0, 1), ("a", 9, 10)])
    assert [collection.name for collection in taught.collections()] == ["Views"]


def test_removing_a_case_takes_its_notes_and_moments(taught):
    taught.remove("b", with_labels=True)
    assert (len(taught.notes()), moments_of(taught)) == (1, [("a", 1, 4)])


def test_a_collection_past_its_limit_stays_as_it_was(taught):
    with pytest.raises(UsageError, match="at most 1,000 moments"):
        taught.collect("Views", moments=[("a", n / 1000, 2) for n in range(999)])
    assert len(moments_of(taught)) == 2
