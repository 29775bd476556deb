import socket
import threading
import time
from contextlib import contextmanager, suppress

from tests.footage import scenes_clip
from tests.serving import client_of, serving


@contextmanager
def stalling_camera(content):
    """A loopback camera that sends `content` once, and then falls silent."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(600)

        def serve():
            with suppress(OSError), server.accept()[0] as line:
                line.sendall(content)

        threading.Thread(target=serve, daemon=True).start()
        yield f"tcp://127.0.0.1:{server.getsockname()[1]}"


def test_a_theatre_sees_the_phase_the_alert_and_the_time_left_until_the_picture_goes(
    trained, page, tmp_path, monkeypatch
):
    from playwright.sync_api import expect

    monkeypatch.setattr("trocar.jobs.theatre.LOST_AFTER_S", 3600)
    opening = scenes_clip(tmp_path / "a.ts", [(0, 4)], seed=3).read_bytes()
    with stalling_camera(opening) as source, serving(trained, live_source=source) as server:
        page.goto(server.owner_url)
        page.get_by_role("link", name="Live", exact=True).click()
        page.get_by_role("button", name="Follow an operation").click()
        page.get_by_role("combobox", name="Procedure").select_option(index=1)
        page.get_by_label("Open").check()
        page.get_by_role("button", name="Start").click()
        expect(page.locator(".live-big")).to_have_text(["Open", "Under 1 min"])
        expect(page.get_by_role("alert")).to_have_text("Open has begun")

        monkeypatch.setattr("trocar.jobs.theatre.LOST_AFTER_S", 0)
        page.goto(f"{server.viewer_url}#/live")
        expect(page.locator(".live-big")).to_have_text(["No picture"])
        expect(page.get_by_role("alert")).to_have_count(0)
        expect(page.get_by_role("button", name="Stop")).to_have_count(0)
    expect(page.locator(".live-big")).to_have_text(["No connection"])
    page.excuse("Failed to load resource")


def test_only_the_owner_learns_why_a_source_failed(trained, tmp_path):
    with (
        serving(trained, live_source=str(tmp_path / "Doe Jane.mp4")) as server,
        client_of(server.owner_url) as owner,
        client_of(server.viewer_url) as viewer,
    ):
        [recording] = trained.recordings("unlabelled")
        owner.put("/api/live", json={"source": str(recording)})  # which a request cannot name
        while (answer := viewer.get("/api/live")).json()["status"] == "starting":
            time.sleep(0.05)
        assert answer.json()["status"] == "failed"
        assert "Doe" not in answer.text
        assert "Doe Jane.mp4" in owner.get("/api/live/setup").json()["failure"]["detail"]
        owner.delete("/api/live")
        assert viewer.get("/api/live").json()["status"] == "idle"


def test_with_no_source_nothing_can_be_started(ward):
    assert ward.owner.put("/api/live", json={}).status_code == 400
    assert ward.owner.get("/api/live").json()["status"] == "no_source"
    assert not ward.owner.get("/api/library").json()["has_live_source"]
