"""What differs between Windows and the other systems."""

import signal
import subprocess
import sys

import pytest

WINDOWS = sys.platform == "win32"
windows_only = pytest.mark.skipif(not WINDOWS, reason="only Windows behaves so")

NO_SUCH_FILE = "No such file|cannot find the file|File not found"  # in each system's words

# How to start a process so that a signal can ask it alone to stop.
STOPPABLE = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP} if WINDOWS else {}


def ask_to_stop(process):
    try:
        process.send_signal(signal.CTRL_BREAK_EVENT if WINDOWS else signal.SIGTERM)
    except (OSError, SystemError):
        process.kill()
        pytest.skip("there is no console to send Ctrl-Break through")


def posix_only(lacking):
    return pytest.mark.skipif(WINDOWS, reason=f"Windows has no {lacking}")


def open_to_everybody(folder):
    if WINDOWS:
        from trocar.permissions import windows

        with windows._descriptor({"S-1-1-0", windows._user()}, inheritance="OICI") as descriptor:
            assert windows._security.SetFileSecurityW(str(folder), 4, descriptor)
    else:
        folder.chmod(0o755)


def link(path, target):
    """Make a symbolic link, or skip the test: Windows lets few users, and Wine only pretends."""
    try:
        path.symlink_to(target, target_is_directory=target.is_dir())
    except OSError:
        if not WINDOWS:
            raise
    if not path.is_symlink():
        pytest.skip("this user cannot make symbolic links")
