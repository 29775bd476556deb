import zipfile

import pytest

from trocar import Library, UsageError
from trocar.permissions import is_private


@pytest.fixture
def empty(tmp_path):
    """Users can be added before the first recording."""
    return Library(tmp_path / "library")


def test_listing_makes_nothing(empty, trocar):
    assert trocar("users", "--json").json == {"users": [], "addresses": ["owner", "read-only"]}
    assert not empty.path.exists()


def test_a_name_is_one_user_however_it_is_typed(empty, trocar):
    for typed in ("O'Straße 1", " o’strasse\N{NO-BREAK SPACE} 1", "Ｏ'STRASSE\t1"):  # noqa: RUF001
        assert empty.add_user(typed, role="viewer").name == "O'Straße 1"
    for name in ("外科医", "सर्जन", "editor+1@example.org"):
        empty.add_user(name, role="editor", token=True)
    with pytest.raises(UsageError, match="already"):
        empty.add_user("o'strasse 1", role="admin", exist_ok=False)
    assert [user.role for user in empty.users()] == ["editor", "viewer", "editor", "editor"]
    assert "invitation until" in trocar("users").out
    assert is_private(empty.path / "accounts.sqlite")


@pytest.mark.parametrize(
    "name", ["", " ", "x" * 65, "a/b", "..", "=1+1", "a\0", "a\u202eb", "\ud800", "Owner", "NOBODY"]
)
def test_a_name_that_could_mislead_is_refused(empty, name):
    with pytest.raises(UsageError, match="name"):
        empty.add_user(name, role="viewer")
    assert empty.users() == []


def test_the_last_admin_who_can_get_in_stays(empty):
    empty.add_user("admin-1", role="admin", token=True)
    empty.add_user("admin-2", role="admin")  # who has not chosen a password
    empty.remove_user("owner")
    before = empty.users()
    for lock_out in (
        lambda: empty.remove_user("admin-1"),
        lambda: empty.set_role("admin-1", role="editor"),
        lambda: empty.add_user("admin-1", role="viewer", token=True),
    ):
        with pytest.raises(UsageError, match="no admin"):
            lock_out()
    assert empty.users() == before


def test_wrong_calls_say_what_is_wrong(empty):
    with pytest.raises(UsageError, match="admin, editor or viewer"):
        empty.add_user("editor-1", role="owner")
    with pytest.raises(UsageError, match="no user 'editor-1'"):
        empty.remove_user("editor-1")
    with pytest.raises(UsageError, match="cannot be changed"):
        empty.set_role("read-only", role="admin")


def test_a_backup_holds_no_accounts_and_a_restore_keeps_those_there(library, tmp_path):
    library.add_user("editor-1", role="editor", token=True)
    library.backup(tmp_path / "saved.zip")
    with zipfile.ZipFile(tmp_path / "saved.zip") as archive:
        assert not [name for name in archive.namelist() if "account" in name]
    (other := Library(tmp_path / "other")).add_user("admin-1", role="admin")
    other.restore(tmp_path / "saved.zip")
    assert [user.name for user in other.users()] == ["admin-1"]
