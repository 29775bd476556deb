"""What differs between Windows and the other systems."""

import signal
import subprocess
import sys

import pytest

WINDOWS = sys.platform == "win32"
windows_only = pytest.mark.skipif(not WINDOWS, reason="only Windows behaves so")

# How to start a process so that a signal can ask it alone to stop, and that signal.
STOPPABLE = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP} if WINDOWS else {}
STOP_SIGNAL = signal.CTRL_BREAK_EVENT if WINDOWS else signal.SIGTERM


def posix_only(lacking):
    return pytest.mark.skipif(WINDOWS, reason=f"Windows has no {lacking}")


def open_to_everybody(folder):
    if WINDOWS:
        from trocar.permissions import windows

        with windows._descriptor({"S-1-1-0", windows._user()}, inheritance="OICI") as descriptor:
            assert windows._security.SetFileSecurityW(str(folder), 4, descriptor)
    else:
        folder.chmod(0o755)
