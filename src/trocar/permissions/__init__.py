"""Keeping a folder or a file from the computer's other users.

Some drives, such as a memory stick formatted as FAT, hold no permissions and ignore these calls.
So ask `is_private` before you say that something is.
"""

import sys

if sys.platform == "win32":
    from trocar.permissions.windows import create_private, is_private, make_private
else:
    from trocar.permissions.posix import create_private, is_private, make_private

__all__ = ["create_private", "is_private", "make_private"]
