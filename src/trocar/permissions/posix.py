"""Permissions on Linux and macOS: mode bits."""

import stat
from pathlib import Path


def is_private(path: Path) -> bool:
    return not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)


def make_private(folder: Path) -> None:
    """Close a folder, and so all that it holds, to everybody but its owner."""
    folder.chmod(stat.S_IRWXU)


def create_private(file: Path) -> None:
    """Make a new, empty file that was never open to others."""
    file.touch(stat.S_IRUSR | stat.S_IWUSR, exist_ok=False)
