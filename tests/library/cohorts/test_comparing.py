from dataclasses import replace

import pytest

from tests.cohort.steps import enter, timeline
from trocar import Library, UsageError
from trocar.cli.advice import advised
from trocar.library.aliases import alias_of
from trocar.library.colours import settle_colours
from trocar.palette import colour_of


@pytest.fixture
def three(library):
    enter(library, "Smith left", ("Open", 10), ("Close", 10), surgeon="A")
    enter(library, "Smith right", ("Open", 20), ("Close", 10), surgeon="B")
    enter(library, "Jones", ("Open", 60), ("Close", 10), surgeon="A")
    return library


def names(cohort):
    return [one.case for one in cohort.cases]


def test_filters_combine(three):
    assert names(three.cohort(within="smith*")) == ["Smith left", "Smith right"]
    assert names(three.cohort(fields={"Surgeon": "a"})) == ["Jones", "Smith left"]
    assert names(three.cohort(within=["smith*"], fields={"surgeon": "A"})) == ["Smith left"]
    assert names(three.cohort(case_ids=[three.case("Jones").id])) == ["Jones"]
    assert three.cohort(case_ids=[]).length is None


def test_a_case_against_a_cohort_and_beside_another(three):
    place = three.compare("jones", within="Smith*").phases[0]
    assert (place.seconds, place.others.median_s, place.longer_than) == (60, 15, 2)
    assert three.in_step("Smith left", "Jones").to_second(5) == 30


def test_under_aliases_a_name_neither_shows_nor_can_be_guessed_at(three):
    aliases = three.aliases()
    assert names(three.cohort(aliased=True)) == sorted(aliases)
    assert not three.cohort(within="Smith*", aliased=True).cases
    assert "Smith" not in repr([three.compare(alias, aliased=True) for alias in aliases])
    for guess in ("Smith left", "Smith lef"):
        with pytest.raises(UsageError, match=f"has the alias '{guess}'$"):
            three.compare(guess, aliased=True)


def test_an_alias_follows_the_recording_and_not_its_name_or_number(three):
    alias = alias_of(replace(three.case("Jones"), name="Renamed", id=99))
    assert three.aliases(alias) == {alias: "Jones"}


def test_an_alias_is_found_however_it_is_typed(three):
    for alias, name in three.aliases().items():
        misread = alias.replace("0", "o").replace("1", "l")
        for typed in (alias.upper(), misread, alias[5:].replace("-", " ").lower()):
            assert three.aliases(typed) == {alias: name}


def test_changes_from_elsewhere_are_seen_and_the_rest_is_kept(three):
    before = three.timelines()
    assert three.timelines() is before
    assert three.cohort().phases[0].longest_s == 60
    Library(three.path).set_labels("Jones", timeline(("Open", 5), ("Close", 65)))
    assert three.cohort().phases[0].longest_s == 20
    assert three.timelines().cases[1] is before.cases[1]
    Library(three.path).set_fields("Jones", {"surgeon": "C"})
    assert three.timelines().cases[0].fields == {"surgeon": "C"}
    Library(three.path).remove("Jones", with_labels=True)
    assert names(three.cohort()) == ["Smith left", "Smith right"]


def test_all_timelines_are_those_of_each_case(trained):
    trained.set_labels("patient-one", timeline(("Open", 8)))
    assert {one.case.name: one.timeline for one in trained.timelines().cases} == {
        case.name: trained.phases(case.name) for case in trained.cases()
    }
    shares = {one.case: one.model_share() for one in trained.cohort().cases}
    assert shares == pytest.approx(
        {"patient-one": 20 / 28, "patient-two": 0, "patient-three": 0, "unlabelled": 1}
    )


def test_one_damaged_case_is_told_of_and_comes_back_once_mended(trained):
    store = trained.store
    store.files(trained.case("unlabelled")).results_file(store.models.active()["phases"]).unlink()
    assert trained.cohort().without_phases == ("unlabelled",)
    assert "trocar check" in advised(trained.cohort().notes[-1])
    Library(trained.path).check()
    assert len(trained.cohort().cases) == 4


def test_a_report_keeps_the_colours_that_were_labelled_with_through_a_renaming(three):
    settle_colours(three.store, ["Close", "Open"])
    three.rename_label("close", to="Finish")
    key = three.encode_report().decode().partition('class="key"')[2].partition("</p>")[0]
    assert key.index(colour_of(1)) < key.index("Open") < key.index(colour_of(0))
    assert key.index(colour_of(0)) < key.index("Finish")
