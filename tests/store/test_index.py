import shutil

import pytest

from tests.footage import scenes, write_video
from trocar import Library
from trocar.store import index

NAMES = "abcde"  # with ids from 1, on the shards a, bc and de


@pytest.fixture
def five(library, tmp_path, monkeypatch):
    monkeypatch.setattr(index, "_SHARD_IDS", 2)
    for seed, name in enumerate(NAMES):
        painter = scenes([seed % 3, 2, 3], scene_s=8, seed=seed)
        library.add(write_video(tmp_path / f"{name}.mp4", painter, fps=2, duration_s=24))
    return library


def shards(library):
    return {file.name: file.stat().st_ino for file in library.store.index_folder.iterdir()}


def hits(library):
    return Library(library.path).search("a", start=8, end=16)


def test_a_search_maps_the_saved_codes_and_gathers_none(five, monkeypatch):
    monkeypatch.delattr(index, "gather_codes")
    assert {hit.case for hit in hits(five)} == set("bcde")


def test_a_change_rewrites_one_shard_and_leaves_nothing_of_a_removed_case(five, tmp_path):
    before = shards(five)
    five.remove("b")
    after = shards(five)
    assert len(before) == len(after) == 3
    assert len(before.items() & after.items()) == 2

    five.remove("a")
    assert len(shards(five)) == 2
    five.add(tmp_path / "a.mp4")
    assert len(shards(five).items() & after.items()) == 2


@pytest.mark.parametrize("loss", ["no folder", "cut short", "empty"])
def test_without_its_shards_a_library_finds_the_same_and_check_saves_them(five, loss):
    expected = hits(five)
    saved = {file: file.read_bytes() for file in five.store.index_folder.iterdir()}
    for file, content in saved.items():
        file.write_bytes(content[: -9 if loss == "cut short" else 0])
    if loss == "no folder":
        shutil.rmtree(five.store.index_folder)

    assert hits(five) == expected
    five.check()
    assert {file: file.read_bytes() for file in saved} == saved


def test_a_damaged_case_does_not_keep_its_neighbour_from_being_removed(five):
    store = five.store
    store.files(five.case("b")).results_file(store.models.active()["search"]).unlink()
    five.remove("c")
    assert len(shards(five)) == 2


def test_a_snapshot_outlasts_changes_to_labels_but_not_to_cases(five):
    kept = index.Index(five.store)
    before = kept.snapshot()
    five.set_fields("a", {"surgeon": "B"})
    assert kept.snapshot() is before

    five.remove("e")
    after = kept.snapshot()
    assert [each.case.name for each in after.cases.values()] == list("abcd")
    assert after.shards[:2] == before.shards[:2]
