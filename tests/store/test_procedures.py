from trocar.store.procedures import Procedures, Taught


def model(name, phases, *, id="m", is_named=False, is_new=True):
    return Taught(id, name, frozenset(phases), is_named, is_new)


def names(*, labelled=(), said=(), scores=(), taught=()):
    """The procedure of cases 1 to 4, each with its model. A phase is a letter."""
    found = Procedures(
        said=dict(said),
        labelled={case: frozenset(phases) for case, phases in dict(labelled).items()},
        familiarity={case: {} for case in range(1, 5)} | dict(scores),
        taught=taught,
    )
    return [(one := found.of(case)) and (one.name, found.model_id_of(case)) for case in range(1, 5)]


def test_labels_with_nothing_in_common_are_different_procedures():
    first, second = ("Procedure 1", None), ("Procedure 2", None)
    assert names(labelled={1: "abc", 2: "xy", 3: "cd"}) == [first, second, first, None]


def test_clips_of_one_phase_each_are_one_procedure():
    assert set(names(labelled={1: "a", 2: "b", 3: "c", 4: "a"})) == {("Procedure 1", None)}


def test_a_model_follows_its_labels_to_their_name():
    found = names(
        labelled={1: "abc", 2: "abc"},
        said={1: "Chole", 4: "Hernia"},
        scores={3: {"m": 1}, 4: {"m": 1}},
        taught=[model("Procedure 1", "abc")],
    )
    assert found == [("Chole", "m")] * 3 + [("Hernia", None)]


def test_a_nameless_model_takes_the_name_of_the_cases_that_it_recognises():
    found = names(
        labelled={1: "abc"},
        said={2: "Chole", 3: "Suturing"},
        scores={2: {"m": 1}, 3: {"m": -1}, 4: {"m": -1}},
        taught=[model("Procedure 1", "abc")],
    )
    assert found == [("Chole", "m"), ("Chole", "m"), ("Suturing", None), None]


def test_two_named_procedures_may_have_the_same_phases():
    taught = [model(name, "abc", id=name, is_named=True) for name in ("Robotic", "Open")]
    found = names(labelled={1: "abc", 2: "abc"}, said={1: "Open", 2: "Robotic"}, taught=taught)
    assert found[:2] == [("Open", "Open"), ("Robotic", "Robotic")]


def test_an_old_model_serves_every_spelling_and_a_mixed_one_keeps_procedures_apart():
    old = [model("", "abc", is_new=False)]
    found = names(labelled={1: "abc", 2: "abc"}, said={1: "Chole", 2: "LC"}, taught=old)
    assert [model_id for _, model_id in found] == ["m"] * 4
    found = names(labelled={1: "abc", 2: "xyz"}, taught=[model("", "abcxyz", is_new=False)])
    assert found[0][0] != found[1][0]
