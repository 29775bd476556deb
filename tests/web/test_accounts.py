"""Named users on a running server: invitations, passwords, sessions and the shared addresses."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import pairwise
from types import SimpleNamespace

import httpx
import pytest
from argon2 import PasswordHasher

from tests.serving import JANE, client_of, serving
from trocar import Library
from trocar.access import passwords, sessions
from trocar.access.throttle import LONGEST_WAIT_S, Throttle, TooManyAttemptsError
from trocar.actor import Actor, current_actor

PASSWORD, OTHER = "liver bed cystic duct", "another four plain words"
REAL_HASHER = passwords.HASHER


class Site:
    """A served library, and browsers to visit it with."""

    def __init__(self, library, server, stack):
        self.library, self.server, self._stack = library, server, stack

    def browser(self):
        client = httpx.Client(base_url=self.server.url, verify=False, trust_env=False, timeout=60)
        return self._stack.enter_context(client)

    def invite(self, name, role="editor"):
        return self.library.add_user(name, role=role).url.partition("#")[2]

    def member(self, name, role="editor"):
        browser = self.browser()
        assert accept(browser, self.invite(name, role)).status_code == 204
        return browser

    def events(self):
        return [(one.user, one.detail) for one in self.library.audit()]


@pytest.fixture
def site(tmp_path):
    library = Library(tmp_path / "library")
    with serving(library) as server, ExitStack() as stack:
        yield Site(library, server, stack)


@pytest.fixture
def clock(monkeypatch):
    """The time as sessions and invitations see it, which a test moves on."""
    clock = SimpleNamespace(ahead_s=0, time=lambda: time.time() + clock.ahead_s)
    for module in ("trocar.access.sessions", "trocar.store.accounts"):
        monkeypatch.setattr(f"{module}.time", clock)
    return clock


def accept(browser, invitation, password=PASSWORD):
    return browser.put("/api/invitation", json={"invitation": invitation, "password": password})


def sign_in(browser, name, password=PASSWORD):
    return browser.post("/api/session", json={"name": name, "password": password})


def role_of(browser, path="/api/library"):
    answer = browser.get(path)
    return None if answer.status_code == 401 else answer.json()["role"]


def test_from_invitation_to_removal_with_no_secret_on_the_disk(site, trocar, monkeypatch):
    monkeypatch.setattr(passwords, "HASHER", REAL_HASHER)
    url = trocar("users", "add", " Éditeur  1 ", "--role", "editor", "--json").json["url"]
    token = trocar("users", "add", "script", "--role", "viewer", "--token", "--json").json["token"]
    page, invitation = url.split("#")
    assert page == f"{site.server.url}invitation"
    browser = site.browser()
    assert browser.get(page, headers={"Sec-Fetch-Site": "cross-site"}).is_success  # from webmail
    assert (
        browser.post("/api/invitation", json={"invitation": invitation}).json()["role"] == "editor"
    )
    for weak in ("short", "a" * 20, "Éditeur 1 password", "123456789012", "x" * 300):
        assert accept(browser, invitation, weak).status_code == 400
    assert accept(browser, invitation).status_code == 204
    assert accept(site.browser(), invitation).status_code == 404

    stolen = site.browser()
    stolen.cookies = browser.cookies
    assert role_of(stolen) == "editor"
    browser.delete("/api/session")
    assert role_of(browser) is role_of(stolen) is None
    assert sign_in(browser, "e\N{COMBINING ACUTE ACCENT}DITEUR 1 ").status_code == 204
    assert browser.get("/api/library").json()["user"] == "Éditeur 1"

    stored = b"".join(file.read_bytes() for file in site.library.path.glob("*.*"))
    assert b"$argon2id$v=19$m=65536,t=3" in stored
    for secret in (PASSWORD, invitation, token, *browser.cookies.values()):
        assert secret.encode() not in stored

    trocar("users", "add", "éditeur 1", "--role", "viewer")
    assert role_of(browser) == "viewer"
    assert trocar("users", "remove", "ÉDITEUR 1").code == 0
    assert role_of(browser) is None
    site.invite("Éditeur 1")  # a namesake inherits no session and no password
    assert role_of(browser) is None
    assert sign_in(browser, "Éditeur 1").status_code == 401
    assert [detail for user, detail in site.events() if user == "Éditeur 1"] == [
        *("chose a password by invitation", "signed in", "signed out", "signed in"),
        "failed: wrong name or password",
    ]
    changes = {"changed Éditeur 1 from editor to viewer", "removed the user Éditeur 1"}
    assert changes <= {detail for _, detail in site.events()}


def test_sessions_and_invitations_expire(site, clock):
    idle, busy, invitation = site.member("idle"), site.member("busy"), site.invite("late")
    for half_hours in range(1, 48):
        clock.ahead_s = half_hours * 1800 + 60
        assert role_of(busy) == "editor"
        if half_hours < 4:  # an open page keeps asking for these
            assert idle.get("/api/jobs").is_success == (half_hours == 1)
            assert idle.get("/api/session").is_success == (half_hours == 1)
    clock.ahead_s = sessions.LONGEST_S + 1
    assert role_of(busy) is None
    clock.ahead_s = 7 * 24 * 3600 + 1
    assert accept(site.browser(), invitation).status_code == 404


def test_a_new_password_ends_the_other_sessions(site):
    first, second = site.member("editor-1"), site.browser()
    sign_in(second, "editor-1")
    assert first.put("/api/password", json={"current": OTHER, "new": OTHER}).status_code == 401
    assert first.put("/api/password", json={"current": PASSWORD, "new": OTHER}).is_success
    assert (role_of(first), role_of(second)) == ("editor", None)
    assert sign_in(second, "editor-1").status_code == 401

    replaced, reset = site.invite("editor-1"), site.invite("editor-1")
    assert accept(second, replaced).status_code == 404
    assert accept(second, reset).is_success
    assert (role_of(first), role_of(second)) == (None, "editor")


def test_guessing_is_slowed_alike_for_any_name_and_locks_nobody_out(site):
    own, stranger = site.member("editor-1"), site.browser()
    own.delete("/api/session")

    def guesses(name):
        answers = [sign_in(stranger, name, "a wrong guess") for _ in range(6)]
        return [(one.status_code, one.json(), "retry-after" in one.headers) for one in answers]

    unknown, known = guesses("typed secret"), guesses("editor-1")
    assert known == unknown
    assert [status for status, _, _ in known] == [401] * 5 + [429]
    assert sign_in(stranger, "EDITOR-1").status_code == 429
    assert sign_in(own, "editor-1").status_code == 204
    assert accept(site.browser(), site.invite("editor-1")).status_code == 204
    assert site.events().count(("nobody", "failed: wrong name or password")) == 5
    assert "typed secret" not in str(site.events())


def test_the_wait_doubles_up_to_a_limit_and_early_attempts_do_not_lengthen_it():
    now, allowed = 0, []
    throttle = Throttle(lambda: now)
    for now in range(1500):
        try:
            throttle.attempt("name")
            allowed.append(now)
        except TooManyAttemptsError:
            pass
    waits = [later - earlier for earlier, later in pairwise(allowed)]
    assert waits == [1, 1, 1, 1, 2, 4, 8, 16, 32, 64, 128, 256, *[LONGEST_WAIT_S] * 3]


def test_sign_ins_hash_one_at_a_time_and_hold_up_nobody_else(site, monkeypatch):
    member, release, hashing = site.member("editor-1"), threading.Event(), []

    class Slow(PasswordHasher):
        def hash(self, password):
            hashing.append(password)
            release.wait(30)

    monkeypatch.setattr(passwords, "HASHER", Slow())
    monkeypatch.setattr("trocar.web.dependencies.MOST_SIGNING_IN", 3)
    with ThreadPoolExecutor(4) as pool:
        attempts = [pool.submit(sign_in, site.browser(), f"name {at}") for at in range(4)]
        while not (hashing and any(one.done() for one in attempts)):
            time.sleep(0.01)
        assert role_of(member) == "editor"
        assert len(hashing) == 1
        release.set()
    assert sorted(one.result().status_code for one in attempts) == [401, 401, 401, 429]


def test_the_trainees_view_and_address_sign_nobody_out(site):
    owner, editor, trainee = site.browser(), site.member("editor-1"), site.browser()
    owner.get(site.server.owner_url)
    for browser, role in ((owner, "owner"), (editor, "editor")):
        assert browser.get(site.server.viewer_url, follow_redirects=True).url.path == "/trainee/"
        assert (role_of(browser), role_of(browser, "/trainee/api/library")) == (role, "viewer")
    assert trainee.get(site.server.viewer_url, follow_redirects=True).url.path == "/"
    assert role_of(trainee) == "viewer"


def test_a_withdrawn_address_stays_withdrawn_and_the_computer_has_a_way_back(tmp_path):
    library, released = Library(tmp_path / "library"), {"owner": "O-t_ken", "viewer": "V-t_ken"}
    (library.path / "locks").mkdir(parents=True)
    (library.path / "access.json").write_text(json.dumps(released))

    def roles(server):
        found = []
        for token in released.values():
            with client_of(f"{server.url}?token={token}") as client:
                found.append(role_of(client))
                del client.headers["Authorization"]
                client.cookies.set(f"trocar-{server.port}", token)
                assert (
                    role_of(client) == role_of(client, f"/api/library?token={token}") == found[-1]
                )
        return found

    with serving(library) as server, client_of(server.owner_url) as owner:
        assert roles(server) == ["owner", "viewer"]
        assert owner.delete("/api/users/read-only").status_code == 204
        assert roles(server) == ["owner", None]
        assert owner.get("/api/sharing").json()["viewer_token"] is None
        invitation = owner.post("/api/users", json={"name": "admin-1", "role": "admin"}).json()[
            "url"
        ]
        assert "no admin" in owner.delete("/api/users/owner").json()["detail"]
        accept(owner, invitation.partition("#")[2])
        assert owner.delete("/api/users/owner").status_code == 204
        assert roles(server) == [None, None]
    (library.path / "access.json").write_text(json.dumps(released))  # an old copy is put back
    with serving(library) as server:
        assert (server.owner_url, server.viewer_url, *roles(server)) == (None,) * 4
    with serving(library, new_tokens=True) as server, client_of(server.owner_url) as owner:
        assert (role_of(owner), *roles(server)) == ("owner", None, None)
        assert [user.name for user in library.users()] == ["admin-1"]


def test_losing_the_accounts_brings_no_withdrawn_address_back(tmp_path):
    with serving(library := Library(tmp_path / "library")) as server:
        withdrawn = server.viewer_url.partition("=")[2]
        library.remove_user("read-only")
    assert withdrawn not in (library.path / "access.json").read_text()


def test_a_download_and_an_upload_end_with_their_users_access(ward, monkeypatch, tmp_path):
    (film := tmp_path / "film.mp4").write_bytes(bytes(50_000_000))
    monkeypatch.setattr("trocar.access.view.LibraryView.original", lambda *_: film)
    token = ward.library.add_user("editor-1", role="editor", token=True).token

    def demote():
        ward.library.set_role("editor-1", role="viewer")
        time.sleep(0.15)

    def upload():
        yield b"0" * 1000
        time.sleep(0.2)  # so that the request has been let in
        demote()
        yield b"0" * 1000

    with client_of(f"{ward.server.url}?token={token}") as editor:
        assert editor.post("/api/uploads?name=a.mp4", content=upload()).status_code == 401
        ward.library.set_role("editor-1", role="editor")
        with editor.stream("GET", ward.url(JANE, "/recording")) as download:
            assert download.status_code == 200
            demote()
            with pytest.raises(httpx.RemoteProtocolError, match="without sending complete"):
                download.read()


def test_threads_and_streams_act_as_the_requests_user(ward, monkeypatch):
    from starlette.responses import StreamingResponse

    actors = []

    def stream(*_, **__):
        actors.append(current_actor())  # a plain route, in the thread pool
        return StreamingResponse(actors.append(current_actor()) or b"part" for _ in range(2))

    monkeypatch.setattr("trocar.web.routes.media.FileResponse", stream)
    token = ward.library.add_user("editor-1", role="editor", token=True).token
    assert ward.stranger.get(ward.url(JANE, f"/recording?token={token}")).content == b"partpart"
    assert actors == [Actor("editor-1", "web")] * 3
