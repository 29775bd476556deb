"""What can be recomputed stands in the way of nothing. The frozen library has trained models."""

import pytest

from tests.footage import scenes_clip
from tests.serving import client_of, serving
from trocar import Library, Span
from trocar.library.annotation.edit_kinds import Paint


def model_of(library, task):
    return library.store.models.active()[task]


def spoil(file):
    file.write_bytes(b"spoilt")


def test_a_damaged_phase_model_breaks_nothing_else(released):
    library = Library(released / "library")
    library.backup(released / "whole.zip")
    spoil(library.path / "models" / model_of(library, "phases").id / "manifest.json")
    assert library.search("first", start=10, end=14)
    library.edit_labels("second", edit=Paint(2, 4, "Close"))
    assert library.add(scenes_clip(released / "new.mp4", [0]))[0].status == "added"
    library.set_labels("new", [Span(0, 1, "Open")])
    with serving(library) as server, client_of(server.owner_url) as owner:
        for route in "library", "cases", "queue", "models":
            assert owner.get(f"/api/{route}").status_code == 200
    library.remove("accepted", with_labels=True)
    assert "for phases, which is damaged" in library.backup(released / "saved.zip").left_out[0]

    next(library.store.files(library.case("new")).folder.glob("results-*")).unlink()
    found = {(one.case, one.mended) for one in library.check() if "damaged" in one.problem}
    assert found == {(None, False), ("new", True)}
    library.restore(released / "whole.zip")
    assert library.phases("new", predicted=True)


@pytest.mark.parametrize("name", ["weights.safetensors", "encoder.json", "network.onnx"])
def test_damaged_encoders_block_neither_backup_nor_restore_nor_remove(released, name):
    for file in (released / "library").glob(f"encoders/*/{name}"):
        spoil(file)
    library = Library(released / "library")
    saved = library.backup(released / "saved.zip")
    assert (saved.cases, bool(saved.left_out)) == (7, name != "network.onnx")
    library.remove("uploaded", with_labels=True)
    assert not list(library.path.glob("recordings/*/*"))
    library.remove_note(1)
    library.restore(released / "saved.zip")
    assert len(library.notes()) == 2
    assert [one for one in library.check() if one.case is None] or name == "network.onnx"
