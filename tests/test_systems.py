"""What Trocar does about the computer that it finds itself on."""

import gc
import mimetypes
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import pytest

from tests.footage import scenes_clip
from tests.serving import client_of, serving
from tests.systems import windows_only
from trocar import Library
from trocar.encoder.runtime import has_gpu, load_onnx
from trocar.files import erase
from trocar.jobs.kinds import Train
from trocar.jobs.queue import JobQueue
from trocar.web.routes.library import STATIC


@pytest.mark.parametrize(
    ("driver", "cuda", "warnings"), [(True, None, 1), (True, "13.0", 0), (False, None, 0)]
)
def test_a_gpu_that_pytorch_cannot_use_is_reported_once(
    driver, cuda, warnings, monkeypatch, caplog, request
):
    torch = SimpleNamespace(
        version=SimpleNamespace(cuda=cuda), cuda=SimpleNamespace(is_available=lambda: bool(cuda))
    )
    monkeypatch.setitem(sys.modules, "torch", torch)
    monkeypatch.setattr("shutil.which", lambda name: name if driver else None)
    has_gpu.cache_clear()
    request.addfinalizer(has_gpu.cache_clear)
    assert [has_gpu(), has_gpu()] == [bool(cuda)] * 2
    assert caplog.text.count("its PyTorch has no CUDA") == warnings


def test_telemetry_is_switched_off_before_a_network_is_loaded(encoder, monkeypatch):
    calls = []
    monkeypatch.setattr("onnxruntime.disable_telemetry_events", lambda: calls.append("off"))
    load_onnx((encoder.folder / "network.onnx").read_bytes())
    assert calls == ["off"]


def test_static_files_keep_their_types_whatever_the_registry_says(library, monkeypatch):
    mimetypes.guess_type("page.html")  # loads the system's table
    right = {".css": "text/css", ".html": "text/html", ".js": "text/javascript"}
    right[".svg"] = "image/svg+xml"
    examples = {file.suffix: file for file in STATIC.rglob("*.*")}
    for suffix in examples:
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    with serving(library) as server, client_of(server.owner_url) as owner:
        for suffix, file in examples.items():
            answer = owner.get(f"/static/{file.relative_to(STATIC).as_posix()}")
            assert answer.headers["content-type"].split(";")[0] == right[suffix]


@windows_only
def test_the_server_outlasts_more_connections_than_it_can_hold(library):
    with serving(library) as server, ExitStack() as stack:
        connections = [
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port), timeout=60))
            for _ in range(600)
        ]
        with suppress(ConnectionError):
            assert connections[-1].recv(1) == b""
        connections[0].sendall(b"GET / HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")
        assert connections[0].recv(8) == b"HTTP/1.1"


def test_a_stuck_job_is_killed_when_it_is_cancelled(tmp_path, monkeypatch):
    def start_stuck(request, *, niceness):
        command = [sys.executable, "-c", "import time; time.sleep(60)"]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    monkeypatch.setattr("trocar.jobs.queue.start_worker", start_stuck)
    monkeypatch.setattr("trocar.jobs.queue._KILL_AFTER_S", 0.1)
    jobs, began = JobQueue(Library(tmp_path)), time.monotonic()
    job = jobs.start(Train())
    while job.state == "waiting":
        time.sleep(0.01)
    jobs.close()
    assert job.state == "cancelled"
    assert time.monotonic() - began < 30


def test_a_case_leaves_the_index_while_another_reader_is_searching(library, tmp_path):
    library.add(scenes_clip(tmp_path / f"{name}.mp4", [n]) for n, name in enumerate("ab"))
    reader = Library(library.path)
    assert reader.search("a", end=1)
    before = set(library.store.index_folder.iterdir())
    library.remove("b")
    assert before.isdisjoint(library.store.index_folder.iterdir())


@windows_only
def test_a_library_that_is_no_longer_used_holds_no_file(make_library, tmp_path):
    library = make_library(tmp_path / "library")
    library.add(scenes_clip(tmp_path / "a.mp4", [0]))
    library.search("a", end=1, same_case=True)
    del library
    gc.collect()
    erase(tmp_path / "library")
    assert not (tmp_path / "library").exists()


@windows_only
def test_only_paths_are_expanded_and_output_is_utf_8(library, tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "trocar", *arguments, "--library", library.path]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout

    for number, name in enumerate(["胆嚢 [1] a", "胆嚢 [1] b", "胆嚢 1 c"]):
        scenes_clip(tmp_path / f"{name}.mp4", [number])
    run("add", "胆嚢 [1]*.mp4")
    assert [case.name for case in library.cases()] == ["胆嚢 [1] a", "胆嚢 [1] b"]
    assert "胆嚢 [1] b" in run("search", "胆嚢 [1] a", "--end", "1", "--within", "*").decode()
