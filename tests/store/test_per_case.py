import pytest

from tests.labelled import catalogue, timeline
from trocar import Library
from trocar.store import fields, labels, outside
from trocar.store.per_case import PerCase


@pytest.fixture
def read():
    """The names of the cases that were read, or `all`."""
    return []


@pytest.fixture
def kept(read):
    def value(store, case):
        surveys = outside.surveys(store, case)
        return case, fields.of_case(store, case), labels.current(store, case), surveys

    def of_case(store, case):
        read.append(case.name)
        return value(store, case)

    def of_all(store):
        read.append("all")
        return {case.id: value(store, case) for case in store.cases}

    return PerCase(of_case=of_case, of_all=of_all)


CHANGES = {
    "renamed": lambda store, case: store.cases.rename(case, "new"),
    "removed": lambda store, case: store.cases.delete(case),
    "given a field": lambda store, case: fields.write(store, case, {"surgeon": "B"}),
    "rid of a field": lambda store, case: fields.write(store, case, {"surgeon": ""}),
    "labelled": lambda store, case: labels.write(store, case, "phase", timeline((0, 5, "a"))),
    "surveyed": lambda store, case: outside.write_survey(
        store, case, outside.Survey(0.5, [[1, 2]]), outline=[]
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_by_another_process_costs_that_case_alone(library, kept, read, change):
    one, other = catalogue(library, "one"), catalogue(library, "other")
    library.set_fields("one", {"surgeon": "A"})
    before = kept.get(library.store)

    CHANGES[change](Library(library.path).store, one)
    after = kept.get(library.store)

    assert after != before
    assert after[other.id] is before[other.id]
    assert read[1:] == {"renamed": ["new"], "removed": []}.get(change, ["one"])
    assert after == kept.get(Library(library.path).store)


def test_it_is_the_same_object_until_a_value_or_the_key_differs(library, kept, read):
    catalogue(library, "one")
    library.set_fields("one", {"surgeon": "A"})
    before = kept.get(library.store)
    library.add_note("one", time=1, text="a note")
    library.set_fields("one", {"surgeon": "A"})
    assert kept.get(library.store) is before

    kept.get(library.store, key="another model")
    assert read == ["all", "one", "all"]
