"""Accounts in a browser, through an HTTPS proxy."""

import shutil
from contextlib import suppress

import pytest

from tests.serving import JANE, RICHARD, SECRETS, expect_picture, serving
from tests.web.proxy import https_proxy
from trocar import Library
from trocar.library.aliases import alias_of
from trocar.web.address import Address

PASSWORD, OTHER = "liver bed cystic duct", "another four plain words"

pytestmark = pytest.mark.skipif(not shutil.which("openssl"), reason="needs it for a certificate")


@pytest.fixture
def proxied(_stocked, tmp_path):
    library = Library(shutil.copytree(_stocked.path, tmp_path / "library"))
    with (
        https_proxy(tmp_path) as proxy,
        serving(library, address=Address(port=0, proxy=proxy.url)) as server,
    ):
        proxy.upstream_port = server.port
        yield library, server, proxy.url


@pytest.fixture
def pages(open_page):
    """Two people's browsers. A script's error fails the test, and a refused request does not."""
    admin, guest = (open_page(ignore_https_errors=True) for _ in range(2))
    guest.excuse("^Failed to load resource")
    return admin, guest


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def enter(page, values, action):
    for label, value in values.items():
        page.get_by_label(label, exact=True).fill(value)
    press(page, action)


def invite(admin, name, role):
    press(admin, "Invite someone")
    admin.get_by_role("dialog").get_by_role("combobox").select_option(role)
    enter(admin, {"Name": name}, "Make the invitation")
    address = admin.get_by_label("Invitation address").input_value()
    press(admin, "Close")
    return address


def accept(page, address):
    page.goto(address)
    enter(page, {"Password": PASSWORD, "Password again": PASSWORD}, "Save and sign in")
    page.wait_for_selector(".case-card")


def test_inviting_signing_in_changing_a_role_and_sharing_through_a_proxy(proxied, pages):
    from playwright.sync_api import Error, expect

    (library, server, public), (admin, guest) = proxied, pages
    admin.goto(f"{server.owner_url}#/admin")
    own, guests = invite(admin, "admin-1", "admin"), invite(admin, "trainee-1", "editor")
    assert guests.startswith(f"{public}invitation#")
    accept(admin, own)
    accept(guest, guests)
    expect(guest.get_by_text(JANE)).to_be_visible()
    expect(guest.get_by_role("link", name="Admin")).to_have_count(0)
    cookies = guest.context.cookies()
    assert {(one["secure"], one["httpOnly"]) for one in cookies} == {(True, True)}

    # A link to a moment leads through the sign-in page, and a new password is the one that works.
    press(guest, "Your account")
    press(guest, "Change password")
    change = {"Current password": PASSWORD, "New password": OTHER, "New password again": OTHER}
    enter(guest, change, "Change password")
    expect(guest.get_by_text("Your password has changed")).to_be_visible()
    press(guest, "Your account")
    press(guest, "Sign out")
    expect(guest.get_by_role("heading", name="Sign in")).to_be_visible()
    alias = alias_of(library.case(RICHARD))
    guest.goto(f"{public}#/case/{alias}?t=4")
    enter(guest, {"Name": "Trainee-1", "Password": PASSWORD}, "Sign in")
    expect(guest.get_by_role("alert")).to_have_text("The name or the password is wrong.")
    enter(guest, {"Password": OTHER}, "Sign in")
    expect(guest.get_by_role("heading", name=RICHARD)).to_be_visible()

    # The open page follows its user's role by itself.
    admin.get_by_role("link", name="Admin").click()
    admin.get_by_label("Role of trainee-1").select_option("viewer")
    expect(guest.get_by_role("heading", name=alias)).to_be_visible()
    expect_picture(guest.locator("video").first, lambda pixels: pixels.any())
    assert not [secret for secret in SECRETS if secret in guest.content()]

    press(admin, "Manage trainee-1")
    press(admin, "Remove")
    press(admin, "Remove")
    expect(admin.get_by_label("Role of trainee-1")).to_have_count(0)
    with suppress(Error):  # its own check may have reloaded it just then
        guest.evaluate("location.hash = '#/library'")
    expect(guest.get_by_role("heading", name="Sign in")).to_be_visible()
    guest.goto(guests)
    expect(guest.get_by_role("heading", name="This invitation cannot be used")).to_be_visible()

    # The read-only address is the public one, and trying it signs the admin out of nothing.
    press(admin, "Show")
    shared = admin.get_by_label("Read-only address", exact=True).input_value()
    assert shared.startswith(f"{public}?token=")
    for page in pages:
        page.goto(shared)
        expect(page.locator(".case-card")).to_have_count(2)
    admin.get_by_role("link", name="Back to my view").click()
    expect(admin.get_by_text(JANE)).to_be_visible()
    admin.get_by_role("link", name="Admin").click()
    guest.goto("about:blank")  # or it would reload itself, in the way of the next address
    for which in ("the read-only address", "the owner's address"):
        press(admin, f"Withdraw {which}")
        press(admin, "Withdraw")
    expect(admin.get_by_text("Withdrawn", exact=True)).to_have_count(2)
    guest.goto(server.owner_url)
    expect(guest.get_by_text("That address no longer works")).to_be_visible()
    admin.get_by_label("Role of admin-1").select_option("editor")
    expect(admin.get_by_text("would leave no admin")).to_be_visible()
    expect(admin.get_by_label("Role of admin-1")).to_have_value("admin")
