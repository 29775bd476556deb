from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.labelled import catalogue, timeline
from trocar.errors import UsageError
from trocar.store import fields, labels


@pytest.fixture
def store(library):
    return library.store


@pytest.fixture
def case(library):
    return catalogue(library, "op")


def test_an_accepted_prediction_is_current_but_not_truth(store, case):
    accepted, made = (0, 5, "a", 0.9, "model"), (5, 9, "b")
    labels.write(store, case, "phase", timeline(accepted))
    assert not labels.is_labelled(store, case)
    assert labels.truth_of_all(store) == {}

    labels.write(store, case, "phase", timeline(accepted, made))
    assert labels.is_labelled(store, case)
    assert labels.current_of_all(store) == {case.id: {"phase": timeline(accepted, made)}}
    assert labels.truth(store, case) == {"phase": timeline(made)}


def test_writers_at_the_same_time_each_leave_a_revision(store, case):
    def edit(end_s):
        return labels.write(store, case, "phase", timeline((0, end_s, "a")))

    with ThreadPoolExecutor(4) as pool:
        saved = {one.number: one.timeline for one in pool.map(edit, range(1, 9))}
    assert len(saved) == 8
    assert {one.number: one.timeline for one in labels.history(store, case)} == saved


@pytest.mark.parametrize(
    ("spans", "message"),
    [
        ([(0, 5, "a"), (4, 9, "b")], "one label at a time"),
        ([(0, 601, "a")], "ends at 600"),
        ([(0, 1, " ")], "no name"),
    ],
)
def test_unsound_phases_are_refused(store, case, spans, message):
    with pytest.raises(UsageError, match=message):
        labels.write(store, case, "phase", timeline(*spans))


def test_history_moves_to_another_case_with_its_reference(library, store, case):
    labels.write(store, case, "phase", timeline((0, 1, "a")), annotator="A")
    labels.choose_reference(
        store, case, labels.write(store, case, "phase", timeline((0, 2, "a")), annotator="B")
    )
    labels.write(store, case, "phase", timeline((0, 3, "a")), annotator="A")
    other = catalogue(library, "other")

    labels.replace_history(store, other, labels.history(store, case))

    assert labels.history(store, other) == labels.history(store, case)
    assert labels.truth(store, other) == {"phase": timeline((0, 2, "a"))}


def test_a_removed_case_leaves_no_name_on_disk(store, case):
    labels.write(store, case, "phase", timeline((0, 1, "Replaced secret")))
    labels.write(store, case, "phase", timeline((0, 1, "Current secret")))
    fields.write(store, case, {"surgeon": "Field secret"})
    store.cases.delete(case)
    assert b"secret" not in store.catalogue.file.read_bytes()
