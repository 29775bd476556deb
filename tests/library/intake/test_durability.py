"""`add` as a real process: killed, short of disk, and beside another."""

import random
import subprocess
import sys
import time

import pytest

from tests.footage import scenes_clip
from tests.snapshots import snapshot
from tests.systems import posix_only


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    for number in range(8):
        scenes_clip(folder / f"case{number}.mp4", [number], scene_s=10 + 10 * number, fps=1)
    return folder


@pytest.fixture(scope="module")
def undisturbed(make_library, videos, tmp_path_factory):
    library = make_library(tmp_path_factory.mktemp("undisturbed"))
    library.add(videos)
    return snapshot(library)


def start_adding(library, videos, **options):
    command = [sys.executable, "-m", "trocar", "add", videos, "--library", library.path]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def test_kills_leave_a_sound_library_that_the_same_command_finishes(library, videos, undisturbed):
    chance = random.Random(0)
    for _ in range(4):
        done = len(library.cases())
        with start_adding(library, videos) as adding:
            while adding.poll() is None and len(list(library.path.glob("cases/*"))) == done:
                time.sleep(0.002)
            time.sleep(chance.uniform(0, 0.08))
            adding.kill()
        assert library.check() == []
    library.add(videos)
    assert snapshot(library) == undisturbed


@posix_only("limit on the size of files")
def test_with_no_room_it_says_so_and_carries_on_later(library, videos, undisturbed):
    import resource

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (250_000, 250_000))  # the catalogue fits

    with start_adding(library, videos, preexec_fn=limit_file_size) as adding:
        assert "is full" in adding.communicate()[1]
    assert adding.returncode == 1
    assert len(library.cases()) < 8
    assert library.check() == []
    library.add(videos)
    assert snapshot(library) == undisturbed


def test_two_adds_share_the_work_and_search_goes_on(library, videos, undisturbed):
    library.add(videos / "case0.mp4")
    with start_adding(library, videos) as first, start_adding(library, videos) as second:
        while first.poll() is None or second.poll() is None:
            assert library.search("case0", start=0, end=2, same_case=True)
            time.sleep(0.05)
    assert (first.returncode, second.returncode) == (0, 0)
    assert snapshot(library) == undisturbed
