import re
import shutil
from urllib.parse import urlsplit

import httpx
import pytest
from argon2 import PasswordHasher

from tests.serving import (
    KEEP_MESSAGES,
    PATIENCE_S,
    Ward,
    client_of,
    launch_chromium,
    serving,
    stock_ward,
)
from trocar import Library
from trocar.library.clips.clipping import PIECE_TYPE


@pytest.fixture(autouse=True)
def _jobs_at_full_priority(monkeypatch):
    """Otherwise they starve beside the tests of other processes."""
    monkeypatch.setattr("trocar.jobs.queue.NICENESS", 0)


@pytest.fixture(autouse=True)
def _quick_password_hashes(monkeypatch):
    monkeypatch.setattr("trocar.access.passwords.HASHER", PasswordHasher(1, 8, 1))


@pytest.fixture(scope="session")
def _stocked(make_library, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ward")
    return stock_ward(make_library(folder / "library"), folder / "Roe-folder")


@pytest.fixture
def ward(_stocked, tmp_path):
    """A served copy of a library that is full of things that viewers must not learn."""
    library = Library(shutil.copytree(_stocked.path, tmp_path / "library"))
    offered = tmp_path / "offered"
    offered.mkdir()
    with (
        serving(library, folders=[offered], upload_limit_bytes=2_000_000) as server,
        client_of(server.owner_url) as owner,
        client_of(server.viewer_url) as viewer,
        httpx.Client(base_url=owner.base_url, verify=False, trust_env=False) as stranger,
    ):
        yield Ward(library, server, offered, owner, viewer, stranger)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import Error, expect, sync_playwright

    expect.set_options(timeout=1000 * PATIENCE_S)
    with sync_playwright() as playwright:
        try:
            launched = launch_chromium(playwright)
        except Error:
            if shutil.which("chromium"):
                raise
            pytest.skip("there is no Chromium; `playwright install chromium` fetches one")
        if not launched.new_page().evaluate(
            "type => MediaSource.isTypeSupported(type)", PIECE_TYPE
        ):
            pytest.skip("this build of Chromium has no H.264; install the system's")
        yield launched
        launched.close()


@pytest.fixture
def open_page(browser):
    """Opens pages that fail their test on any console error, or a request to another host.

    A test that causes errors names them with `page.excuse(pattern)`. That holds until the page
    closes, since a request may fail late, or twice. Close a page before its server stops.
    """
    contexts, faults, excused, hosts = [], [], [], set()

    def note_error(message):
        if message.type == "error":
            faults.append(f"{message.text} {message.location['url']}")

    def open_one(**options):
        contexts.append(context := browser.new_context(**options))
        context.set_default_timeout(1000 * PATIENCE_S)
        context.add_init_script(KEEP_MESSAGES)
        context.on("weberror", lambda error: faults.append(error.error.stack))
        context.on("console", note_error)
        context.on("request", lambda to: hosts.add(urlsplit(to.url.removeprefix("blob:")).hostname))
        opened = context.new_page()
        opened.excuse = excused.append
        return opened

    yield open_one
    for context in contexts:
        context.close()
    assert [fault for fault in faults if not any(re.search(one, fault) for one in excused)] == []
    assert hosts <= {"127.0.0.1", "localhost"}


@pytest.fixture
def page(open_page):
    return open_page(viewport={"width": 1280, "height": 800})
