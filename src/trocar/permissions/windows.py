"""Permissions on Windows: access lists. There `chmod` sets only the read-only mark.

Private means open to the user, the owner, the system and administrators, and to nobody else.
"""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_void_p, wintypes
from functools import cache
from pathlib import Path
from typing import Any

assert sys.platform == "win32"

_security = ctypes.WinDLL("advapi32", use_last_error=True)
_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateFileW.restype = _kernel.GetCurrentProcess.restype = wintypes.HANDLE

_SYSTEM, _ADMINISTRATORS = "S-1-5-18", "S-1-5-32-544"
_WHOEVER_OWNS = ("S-1-3-0", "S-1-3-4")  # CREATOR OWNER and OWNER RIGHTS
_FILE_OBJECT = _TOKEN_USER = _SDDL_REVISION = _CREATE_NEW = 1
_OWNER_INFORMATION, _DACL_INFORMATION, _PROTECTED_DACL_INFORMATION = 0x1, 0x4, 0x80000000
_TOKEN_QUERY, _GENERIC_WRITE = 0x8, 0x40000000
_ALLOWING_ENTRY, _DENYING_ENTRY = 0, 1
_NO_ACCESS_LISTS = (1, 50)  # the drive's answers: invalid function, not supported
_INVALID_HANDLE = wintypes.HANDLE(-1).value


class _AccessList(ctypes.Structure):
    _fields_ = (("revision", wintypes.WORD), ("size", wintypes.WORD), ("count", wintypes.WORD))


class _Entry(ctypes.Structure):
    _fields_ = (
        ("kind", ctypes.c_ubyte),
        ("flags", ctypes.c_ubyte),
        ("size", wintypes.WORD),
        ("rights", wintypes.DWORD),
        ("account", wintypes.DWORD),  # the start of its SID
    )


class _SecurityAttributes(ctypes.Structure):
    _fields_ = (("size", wintypes.DWORD), ("descriptor", c_void_p), ("inherit", wintypes.BOOL))


def is_private(path: Path) -> bool:
    owner, admitted = _read_access(path)
    trusted = {_user(), owner, _SYSTEM, _ADMINISTRATORS, *_WHOEVER_OWNS}
    return admitted is not None and admitted <= trusted


def make_private(folder: Path) -> None:
    """Close a folder and all that it holds. Its list stops inheriting from the folder above."""
    owner, _ = _read_access(folder)  # an administrator who runs this must not lock them out
    with _descriptor({_user(), owner or _user()}, inheritance="OICI") as descriptor:
        entries, flag = c_void_p(), wintypes.BOOL()
        _call(
            _security.GetSecurityDescriptorDacl,
            descriptor,
            byref(flag),
            byref(entries),
            byref(flag),
        )
        parts = wintypes.DWORD(_DACL_INFORMATION | _PROTECTED_DACL_INFORMATION)
        code = _security.SetNamedSecurityInfoW(
            str(folder), _FILE_OBJECT, parts, None, None, entries, None
        )
        if code and code not in _NO_ACCESS_LISTS:
            raise _error(code, folder)
        if not is_private(folder):  # Wine goes on inheriting, unless it is told by the older call
            _security.SetFileSecurityW(str(folder), _DACL_INFORMATION, descriptor)


def create_private(file: Path) -> None:
    """Make a new, empty file that was never open to others."""
    with _descriptor({_user()}, inheritance="") as descriptor:
        attributes = _SecurityAttributes(ctypes.sizeof(_SecurityAttributes), descriptor, False)
        handle = _kernel.CreateFileW(
            str(file), _GENERIC_WRITE, 0, byref(attributes), _CREATE_NEW, 0, None
        )
        if handle == _INVALID_HANDLE:
            raise _error(ctypes.get_last_error(), file)
    _kernel.CloseHandle(wintypes.HANDLE(handle))


def _read_access(path: Path) -> tuple[str | None, set[str] | None]:
    """The owner and the accounts that the list admits. With no list, everybody is: that is None."""
    owner, entries, descriptor = c_void_p(), ctypes.POINTER(_AccessList)(), c_void_p()
    parts = _OWNER_INFORMATION | _DACL_INFORMATION
    code = _security.GetNamedSecurityInfoW(
        str(path), _FILE_OBJECT, parts, byref(owner), None, byref(entries), None, byref(descriptor)
    )
    if code in _NO_ACCESS_LISTS:
        return None, None
    if code:
        raise _error(code, path)
    try:
        if not entries:
            return None, None
        admitted = set()
        for number in range(entries.contents.count):
            entry = ctypes.POINTER(_Entry)()
            _call(_security.GetAce, entries, number, byref(entry))
            if entry.contents.kind == _ALLOWING_ENTRY:
                admitted.add(_account(byref(entry.contents, _Entry.account.offset)))
            elif entry.contents.kind != _DENYING_ENTRY:
                admitted.add("whoever meets a condition")
        return _account(owner) if owner else None, admitted
    finally:
        _kernel.LocalFree(descriptor)


@contextmanager
def _descriptor(accounts: set[str], *, inheritance: str) -> Iterator[c_void_p]:
    """A protected list that gives full access to these, the system and administrators."""
    admitted = sorted(accounts | {_SYSTEM, _ADMINISTRATORS})
    text = "D:P" + "".join(f"(A;{inheritance};FA;;;{account})" for account in admitted)
    descriptor = c_void_p()
    parse = _security.ConvertStringSecurityDescriptorToSecurityDescriptorW
    _call(parse, text, _SDDL_REVISION, byref(descriptor), None)
    try:
        yield descriptor
    finally:
        _kernel.LocalFree(descriptor)


@cache
def _user() -> str:
    process, token = wintypes.HANDLE(_kernel.GetCurrentProcess()), wintypes.HANDLE()
    _call(_security.OpenProcessToken, process, _TOKEN_QUERY, byref(token))
    try:
        user, size = (c_void_p * 32)(), wintypes.DWORD()  # opens with a pointer to the SID
        read = _security.GetTokenInformation
        _call(read, token, _TOKEN_USER, user, ctypes.sizeof(user), byref(size))
        return _account(c_void_p(user[0]))
    finally:
        _kernel.CloseHandle(token)


def _account(sid: object) -> str:
    text = wintypes.LPWSTR()
    _call(_security.ConvertSidToStringSidW, sid, byref(text))
    try:
        return str(text.value)
    finally:
        _kernel.LocalFree(text)


def _call(function: Any, *arguments: object) -> None:
    if not function(*arguments):
        raise ctypes.WinError(ctypes.get_last_error())


def _error(code: int, path: Path) -> OSError:
    return OSError(None, ctypes.FormatError(code).strip(), str(path), code)
