"""Files that another program holds, names that Windows keeps for itself, and private files."""

import stat
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.systems import open_to_everybody, posix_only, windows_only
from trocar import InputError, UsageError
from trocar.files import atomically, erase, portable_name
from trocar.outputs import writing_output
from trocar.permissions import create_private, is_private, make_private


def hold_briefly(file):
    """As a virus scanner does."""
    threading.Timer(0.2, file.open("rb").close).start()


def test_a_file_is_replaced_although_a_reader_holds_it_and_its_draft(tmp_path):
    (file := tmp_path / "labels.csv").write_text("old")
    with atomically(file) as draft:
        draft.write_text("new")
        hold_briefly(draft)
        hold_briefly(file)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new"]


def test_a_folder_is_erased_although_its_files_are_held_or_read_only(tmp_path):
    (folder := tmp_path / "case").mkdir()
    for name in ("held", "read-only"):
        (folder / name).touch()
    hold_briefly(folder / "held")
    (folder / "read-only").chmod(stat.S_IREAD)
    erase(folder)
    assert not folder.exists()


@windows_only
def test_a_file_that_stays_open_is_kept_and_the_cause_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("trocar.files.WAIT_FOR_HOLDER_S", 0.1)
    (file := tmp_path / "report.csv").write_text("old")
    refused = pytest.raises(InputError, match=r"report\.csv.*open in another program")
    with file.open("rb"), refused, writing_output(file) as draft:
        draft.write_text("new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", ["CON", "nul", "COM1.txt", "aux.tar.gz", "Prn .mp4", "LPT².mp4"])
def test_a_devices_name_is_changed(name):
    assert portable_name(name) == f"_{name}"


@pytest.mark.parametrize("name", ["console.mp4", "COM10.mp4", "case.nul", "Müller [2].mp4"])
def test_other_names_are_kept(name):
    assert portable_name(name) == name


@given(st.lists(st.sampled_from(["NUL", "com1", "a", ".", " ", ":", "\\", "/", "?", "\n"])))
def test_a_portable_name_is_the_name_that_the_file_gets(tmp_path_factory, pieces):
    folder = tmp_path_factory.mktemp("names")
    if name := portable_name("".join(pieces)):
        (folder / name).write_text("kept")
        assert [(path.name, path.read_text()) for path in folder.iterdir()] == [(name, "kept")]


@windows_only
@pytest.mark.parametrize("name", ["NUL.csv", "con/report.csv", "at 12:00.mp4"])
def test_an_output_that_windows_would_lose_is_refused(tmp_path, name):
    with pytest.raises(UsageError, match="Windows does not allow"), writing_output(tmp_path / name):
        pass


def test_a_folder_is_closed_to_other_users(tmp_path):
    open_to_everybody(tmp_path)
    (folder := tmp_path / "library").mkdir()
    open_to_everybody(folder)
    assert not is_private(folder)
    make_private(folder)
    assert is_private(folder)


def test_a_private_file_takes_nothing_from_an_open_folder(tmp_path):
    open_to_everybody(tmp_path)
    create_private(file := tmp_path / "backup.zip")
    file.write_text("labels")
    assert is_private(file)
    with pytest.raises(FileExistsError):
        create_private(file)


@posix_only("mode bits")
def test_private_means_the_owner_alone(tmp_path):
    open_to_everybody(tmp_path)
    create_private(file := tmp_path / "backup.zip")
    make_private(tmp_path)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (tmp_path, file)] == [0o700, 0o600]
