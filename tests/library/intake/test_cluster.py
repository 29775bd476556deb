"""A real Dask scheduler and two worker processes, all on the loopback address."""

import os
import signal
import time

import dask
import pytest
from distributed import Nanny, Scheduler, SpecCluster

from tests.footage import scenes_clip
from tests.snapshots import snapshot
from trocar import UsageError
from trocar.library import workers

# Even with no dashboard each process serves HTTP, by default on every interface.
LOOPBACK = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    worker = LOOPBACK | {"nthreads": 1, "local_directory": tmp_path_factory.mktemp("dask")}
    with SpecCluster(
        scheduler={"cls": Scheduler, "options": LOOPBACK | {"port": 0}},
        workers={number: {"cls": Nanny, "options": worker} for number in range(2)},
    ) as started:
        started.wait_for_workers(2)
        yield started


@pytest.fixture
def videos(tmp_path):
    folder = tmp_path / "videos"
    folder.mkdir()
    for number in range(6):
        scenes_clip(folder / f"case{number}.mp4", [number], scene_s=60, fps=1)
    (folder / "empty.mp4").touch()
    return folder


def test_a_killed_worker_costs_nothing_but_time(cluster, library, make_library, videos, tmp_path):
    killed, deadline = [], time.monotonic() + 120

    def kill_one_at_work(stage, done, total):
        if not killed:
            while len({draft.parent for draft in library.path.glob("cases/*/*/.*")}) < 2:
                assert time.monotonic() < deadline, "the workers were never both at work"
                time.sleep(0.001)
            killed.append(cluster.workers[0].pid)
            os.kill(killed[0], getattr(signal, "SIGKILL", signal.SIGTERM))

    outcomes = library.add(videos, cluster=cluster.scheduler_address, progress=kill_one_at_work)
    assert [outcome.status for outcome in outcomes] == ["added"] * 6 + ["failed"]
    local = make_library(tmp_path / "local")
    local.add(videos)
    assert snapshot(library) == snapshot(local)


def test_a_case_in_parts_is_the_same_on_the_cluster(cluster, library, make_library, videos):
    parts, local = [videos / "case0.mp4", videos / "case1.mp4"], make_library(videos / ".local")
    library.add(parts, case="whole", cluster=cluster.scheduler_address)
    local.add(parts, case="whole")
    assert library.case("whole").duration_s == 120
    assert snapshot(library) == snapshot(local)


def test_a_model_is_applied_on_the_cluster(cluster, trained):
    model = trained.store.models.active()["phases"]
    before = trained.phases("unlabelled")
    for case in trained.cases():
        trained.store.files(case).results_file(model).unlink()
    tasks_before = cluster.scheduler.n_tasks
    trained.use_model(model.id, cluster=cluster.scheduler_address)
    assert cluster.scheduler.n_tasks - tasks_before == 4
    assert trained.phases("unlabelled") == before


def test_a_wrong_address_is_explained(library, videos):
    with pytest.raises(UsageError, match="cannot reach a Dask scheduler"):
        library.add(videos, cluster="nonsense://127.0.0.1:1")


@pytest.mark.parametrize(
    ("scheme", "settings", "message"),
    [
        ("tls", {}, "needs a tls:// address and Dask's TLS settings"),
        ("tcp", {"require-encryption": True}, "needs a tls:// address"),
        ("tls", {"tls.ca-file": "missing.pem", "tls.client.cert": "missing.pem"}, "does not exist"),
    ],
)
def test_a_slip_with_tls_is_explained(cluster, library, videos, scheme, settings, message):
    with (
        dask.config.set({f"distributed.comm.{key}": value for key, value in settings.items()}),
        pytest.raises(UsageError, match=message),
    ):
        library.add(videos, cluster=cluster.scheduler_address.replace("tcp", scheme))


def test_a_scheduler_with_no_worker_is_not_waited_for_in_silence(library, videos, monkeypatch):
    monkeypatch.setattr(workers, "_FIRST_WORKER_S", 0.2)
    with (
        SpecCluster(scheduler={"cls": Scheduler, "options": LOOPBACK | {"port": 0}}) as idle,
        pytest.raises(UsageError, match="has no worker"),
    ):
        library.add(videos, cluster=idle.scheduler_address)
