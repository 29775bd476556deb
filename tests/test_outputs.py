"""Every command that writes a named file keeps to one rule about what it may replace."""

import shutil

import pytest

from tests.operations import operation
from trocar import Library, UsageError

OUTPUTS = {
    "labels.csv": lambda library, file: library.export_labels(file),
    "labels.xlsx": lambda library, file: library.export_labels(file),
    "labels.json": lambda library, file: library.export_labels(file),
    "labels.vtt": lambda library, file: library.export_labels(file),
    "one-phase.txt": lambda library, file: library.export_labels(file),
    "report.csv": lambda library, file: library.report(file),
    "report.html": lambda library, file: library.report(file),
    "model.zip": lambda library, file: library.export_model("search", file),
    "backup.zip": lambda library, file: library.backup(file),
    "hits.png": lambda library, file: library.search("one", end=4, same_case=True, sheet=file),
    "hits.jpg": lambda library, file: library.search("one", end=4, same_case=True, sheet=file),
    "clip.mp4": lambda library, file: library.clip("one", end=1, output=file),
}


@pytest.fixture(scope="module")
def written(make_library, tmp_path_factory):
    """A folder with a library, its recording and one output of each kind."""
    folder = tmp_path_factory.mktemp("outputs")
    library, truth = make_library(folder / "library"), operation(folder / "one.mp4", seed=0)
    library.add(folder / "one.mp4")
    library.set_labels("one", truth)
    (folder / "fields.csv").write_text("case,surgeon\none,A\n")
    for name, write in OUTPUTS.items():
        write(library, folder / name)
    return folder


@pytest.mark.parametrize("name", OUTPUTS)
def test_an_output_replaces_its_own_kind_and_nothing_else(written, name, tmp_path):
    library, file = Library(written / "library"), tmp_path / name
    for other in {*OUTPUTS, "one.mp4", "fields.csv"} - {name, "hits.png", "hits.jpg"}:
        shutil.copyfile(written / other, file)
        with pytest.raises(UsageError, match="is no earlier"):
            OUTPUTS[name](library, file)
        assert file.read_bytes() == (written / other).read_bytes(), other

    file.write_bytes(b"")
    OUTPUTS[name](library, file)
    first = file.stat().st_ino
    OUTPUTS[name](library, file)
    assert file.stat().st_ino != first


def test_a_sheet_does_not_replace_a_picture(written, tmp_path):
    library = Library(written / "library")
    (still := tmp_path / "still.jpg").write_bytes(library.thumbnail("one", 1))
    with pytest.raises(UsageError, match="no earlier sheet"):
        library.search(still, sheet=still)


def test_a_clip_goes_into_a_folder_that_is_made_for_it(written, tmp_path):
    clip = Library(written / "library").clip("one", end=1, output=tmp_path / "reels")
    assert (clip.file.parent, clip.file.is_file()) == (tmp_path / "reels", True)
