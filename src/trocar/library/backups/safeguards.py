"""What a backup holds beside people's work: the audit log, withdrawals and the retention rule."""

import json
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter

from trocar import archives
from trocar.errors import LibraryError, Message
from trocar.library.audit.events import Action
from trocar.library.backups.contents import Contents
from trocar.library.backups.work import MatchedCase
from trocar.library.intake.withdrawn import known_by_bytes, why_refused
from trocar.library.retention import RETENTION
from trocar.store import Store, training_sets, withdrawals
from trocar.store.audit_log import EventFilter

_LOG = "audit.jsonl"  # each line is a list of events
_LONGEST_LINE = 20_000_000
_Time = Annotated[str, Field(pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$")]
_EVENTS = TypeAdapter(list[tuple[_Time, str, Action, str | None, str, str]])


def write_log(store: Store, archive: zipfile.ZipFile) -> list[str]:
    """Returns what was left out. It is not compressed, or a long one might be refused as a bomb."""
    try:
        with archive.open(_LOG, "w", force_zip64=True) as entry:
            for batch in store.audit_log.rows(EventFilter()):
                entry.write(f"{json.dumps(batch)}\n".encode())
    except LibraryError as error:
        return [f"some events, since {error}"]
    return []


def restore_safeguards(
    store: Store, file: Path, contents: Contents, *, told: list[str]
) -> Contents:
    """Take in the log, the withdrawals and the rule. Returns the contents less withdrawn cases."""
    with store.catalogue.writing():
        before = withdrawals.in_force(store)
        for mark in contents.withdrawals:
            withdrawals.add(store, mark)
        training_sets.load(store, contents.training_sets)
        if contents.retention and store.catalogue.setting(RETENTION, "unset") == "unset":
            store.catalogue.set_setting(RETENTION, asdict(contents.retention))
    if withdrawals.in_force(store) != before:
        told += _still_held(store)
    try:
        with archives.open_zip(file) as archive:
            if _LOG in archive.namelist():
                with archive.open(_LOG) as entry:
                    for line in iter(partial(entry.readline, _LONGEST_LINE), b""):
                        store.audit_log.merge(_EVENTS.validate_json(line))
    except (*archives.DAMAGE, LibraryError):
        told.append("not all of the backup's audit log could be restored")
    kept = []
    for case in contents.cases:
        if found := next(
            filter(None, (withdrawals.of_file(store, key) for key in case.parts)), None
        ):
            told.append(f"a case of the backup is left out: {why_refused(found)}")
        else:
            kept.append(case)
    return replace(contents, cases=kept)


def restore_days_added(store: Store, matches: Sequence[MatchedCase]) -> None:
    with store.catalogue.writing():
        for one in matches:
            if one.saved.added_on:
                store.cases.backdate(one.case, one.saved.added_on)


def _still_held(store: Store) -> Iterator[str]:
    """Restoring deletes nothing, so a person has to remove these."""
    for source, withdrawal in known_by_bytes(store, store.cases.every_source()).items():
        if case := store.cases.holding(source.fingerprint):
            text = f"{case.name} is still in this library, but {why_refused(withdrawal)}"
            if withdrawal.reason == "consent":
                text = Message(text, code="withdrawn_but_held", case=case.name)
            yield text
