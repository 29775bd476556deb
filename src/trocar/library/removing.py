"""Removing a case, and erasing every trace of it."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from trocar.errors import LibraryError, Message, UsageError
from trocar.files import erase
from trocar.library.aliases import alias_of, as_alias
from trocar.library.arguments import named_cases
from trocar.library.audit.events import record, record_aliases
from trocar.library.holders import Holders, holders
from trocar.library.intake.withdrawn import copies_in_library, mark_of
from trocar.store import Case, Source, Store, boxes, former_names, notes, withdrawals
from trocar.store.index import save_shards
from trocar.store.job_records import JobRecords
from trocar.store.labels import is_labelled
from trocar.store.scratch import erase_abandoned, erase_orphaned
from trocar.store.spare_uploads import erase_removed, mark_for_erasure
from trocar.store.withdrawals import Mark, Reason, Withdrawal

REMOVALS = "removals"  # a setting that counts them, so that a running server can notice one
_DETAILS: dict[Reason | None, str] = {
    None: "erased the case",
    "consent": "erased the case, as consent was withdrawn",
    "retention": "erased the case under the retention rule",
}


class LabelledCaseError(UsageError):
    """Removing the case would erase a person's work."""


@dataclass(frozen=True, slots=True)
class Removal:
    aliases: list[str]
    """Of the cases that were erased, by which the audit log still knows them."""
    holders: Holders
    notes: list[str]
    """What to tell, the holders included."""


def remove(
    store: Store,
    case: str | Case | Iterable[str | Case],
    *,
    with_labels: bool = False,
    withdrawn: bool = False,
) -> Removal:
    """Erase the frames, vectors and labels of a case, or of each in a list.

    A recording goes only if it was uploaded. If a person has labelled any of the cases, none goes
    unless `with_labels` is set. If consent was `withdrawn`, the footage is never taken in again.
    """
    cases = named_cases(store, case)
    for one in () if with_labels else cases:
        _refuse_if_worked_on(store, one)
    return erase_cases(
        store, cases, reason="consent" if withdrawn else None, with_labels=with_labels
    )


def erase_cases(
    store: Store, cases: Sequence[Case], *, reason: Reason | None, with_labels: bool = True
) -> Removal:
    """With a `reason`, each case leaves a mark that keeps its recordings out."""
    held_by, ids = holders(store, cases), {case.id for case in cases}
    sources: list[Source] = []
    told, removed = held_by.notes, 0
    try:
        for one in cases:
            mark = mark_of(store, one, reason) if reason else None
            if mark and reason == "consent":
                copies = [
                    copy for copy in copies_in_library(store, one, mark) if copy.id not in ids
                ]
                told += _notes_on(mark, copies)
            sources += _strike(store, one, with_labels=with_labels, mark=mark)
            removed += 1
            record(store, "remove", _DETAILS[reason], cases=[one])
    finally:
        if removed:
            _erase_traces(store, sources)
    return Removal(list(map(alias_of, cases)), held_by, told)


def withdrawn_cases(store: Store) -> list[Withdrawal]:
    """The cases that are kept out, for withdrawn consent or by the retention rule. Oldest first."""
    return withdrawals.in_force(store) if store.exists else []


def lift_withdrawal(store: Store, alias: str) -> None:
    """Let a recording be added again, after a withdrawal of consent or the retention rule.

    Its labels come back only from a backup.
    """
    reasons = {one.reason for one in withdrawn_cases(store) if one.alias == as_alias(alias)}
    if not reasons:
        raise UsageError(f"no withdrawn case has the alias {alias!r}")
    withdrawals.lift(store, as_alias(alias))
    lifted = "the withdrawal of consent" if "consent" in reasons else "the retention rule's erasure"
    record_aliases(store, "access", f"lifted {lifted}", [as_alias(alias)])


def _notes_on(mark: Mark, copies: Sequence[Case]) -> list[str]:
    notes = [f"{mark.withdrawal.alias} is marked as withdrawn, and will not be taken in again."]
    if not mark.motion_hashes:
        notes.append("Its frames were damaged, so only an exact copy will be recognised.")
    for copy in copies:
        text = f"{copy.name} shows the same footage, and is still in the library"
        notes.append(Message(text, code="withdrawn_but_held", case=copy.name))
    return notes


def holds_work(store: Store, case: Case) -> bool:
    """Whether a person's labels, notes or boxes would go with the case."""
    work = notes.find(store, case=case) or boxes.of_case(store, case)
    return bool(work) or is_labelled(store, case)


def _refuse_if_worked_on(store: Store, case: Case) -> None:
    if holds_work(store, case):
        raise LabelledCaseError(
            f"{case.name} has a person's labels or notes, which would go with it"
        )


def _strike(store: Store, case: Case, *, with_labels: bool, mark: Mark | None) -> Sequence[Source]:
    """Take a case out of the catalogue, and give its sources."""
    with store.case_lock(case.fingerprint), store.catalogue.writing():
        if not with_labels:
            _refuse_if_worked_on(store, case)
        sources = store.cases.sources(case)
        JobRecords(store.folder).forget(
            names=[case.name, *former_names.of_case(store, case)],
            recordings=[one.path for one in sources],
        )
        store.cases.delete(case)
        store.catalogue.set_setting(REMOVALS, store.catalogue.setting(REMOVALS, 0) + 1)
        for source in sources:
            mark_for_erasure(store, source.path)
        if mark:
            withdrawals.add(store, mark)
    return sources


def _erase_traces(store: Store, sources: Sequence[Source]) -> None:
    """Of cases that have left the catalogue. A step that fails holds up no other."""

    def recordings() -> None:
        for path in (one.path for one in sources if not store.cases.seen_at(one.path)):
            store.cases.uploads.erase(path)

    def shards() -> None:
        try:
            save_shards(store)
        except LibraryError:  # the model is damaged; searches can do without shards
            erase(store.index_folder)

    def training_notes() -> None:
        # A killed training may have left some on the case. A running one erases its own.
        with suppress(LibraryError), store.models_lock():
            erase(store.training_folder)

    copies = {key for one in sources for key in (one.fingerprint, one.rewritten) if key}
    steps: list[Callable[[], object]] = [
        recordings,
        store.erase_leftovers,
        lambda: erase_orphaned(store.folder, store.cases.fingerprints()),
        lambda: erase_abandoned(store.folder),
        lambda: erase_removed(store, copies_of=copies),
        shards,
        training_notes,
        store.catalogue.compact,
        store.audit_log.flush,  # if the disk was full, there may be room now
    ]
    failures = []
    for step in steps:
        try:
            step()
        except (LibraryError, OSError) as error:
            failures.append(error)
    if failures:
        raise LibraryError(
            f"the case is removed, but not all its files could be erased ({failures[0]})",
            code="files_left",
        ) from failures[0]
