"""A cohort's figures, to hand to others."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from trocar.cohort.report import CASE_COLUMNS, GENERATOR, Report
from trocar.demo.scripts import DRAWN_FIELD
from trocar.errors import UsageError
from trocar.labels.names import checked_name
from trocar.labels.sheets import csv_text
from trocar.library.arguments import PathLike, one_or_many
from trocar.library.audit.events import record_aliases
from trocar.library.cohorts.selection import select, summarised, timeline_of
from trocar.library.colours import colour_order
from trocar.library.filters import FieldFilter
from trocar.library.mentions import mentions
from trocar.outputs import check_output, opens_with, writing_output
from trocar.store import Store

_MARKS = {".html": GENERATOR, ".csv": ",".join(CASE_COLUMNS)}


def report(
    store: Store,
    *targets: PathLike,
    within: str | Sequence[str] = (),
    fields: FieldFilter | None = None,
    phases: str | Sequence[str] = (),
    case_ids: Collection[int] | None = None,
    by: str | None = None,
    against: str | None = None,
    cases: str | Iterable[str] = (),
    title: str = "Phase report",
) -> Report:
    """The figures of `cohort` under aliases, written to each .html or .csv file named.

    Each of `cases` is set against the cohort, and two are also set side by side. Neither
    the filters nor any field is printed, since they may name people: only the values of
    the fields that `by` and `against` ask for.
    """
    for target in map(Path, targets):
        if (mark := _MARKS.get(target.suffix.lower())) is None or target.is_dir():
            raise UsageError(f"a report is a file ending in .html or .csv, not {target}")
        check_output(target, kind="report", is_earlier=opens_with(mark))
    index = mentions(store)
    every = index.timelines
    chosen = select(store, every, within=within, fields=fields, phases=phases, case_ids=case_ids)
    if not chosen:
        raise UsageError("no case matches", code="no_case_matches")
    names = dict.fromkeys(one_or_many(cases))
    singled_out = [timeline_of(store, every, name, aliased=False) for name in names]
    like = next(iter(singled_out), None)
    cohort = summarised(index, chosen, like=like, by=by, against=against, aliased=True)
    if not cohort.cases:
        raise UsageError("none of these cases has phases yet", code="no_phase_model")
    notes = list(cohort.notes)
    if len(chosen) < len(every.cases):
        notes.insert(0, f"A filter chose {len(chosen):,} of {len(every.cases):,} cases.")
    if any(DRAWN_FIELD.items() <= one.fields.items() for one in chosen):
        notes.insert(0, "This report includes drawn operations, which are not real.")
    report = Report(
        checked_name(title, of="report"),
        made_on=date.today(),
        cohort=replace(cohort, notes=tuple(notes)),
        standings=tuple(cohort.standing(one.figures(aliased=True)) for one in singled_out),
        timelines={one.alias: one.timeline for one in (*chosen, *singled_out)},
        colour_order=colour_order(store, every.phases),
    )
    for target in map(Path, targets):
        target.parent.mkdir(parents=True, exist_ok=True)
        with writing_output(target) as draft:
            draft.write_bytes(_encoded(report, target.suffix.lower().lstrip(".")))
    shown = [*(one.case for one in cohort.cases), *(one.alias for one in singled_out)]
    record_aliases(store, "export", "exported a report", shown)
    return report


def encode_report(
    store: Store,
    *,
    format: str = "html",
    case_ids: Collection[int] | None = None,
    by: str | None = None,
    against: str | None = None,
    cases: str | Iterable[str] = (),
) -> bytes:
    """What `report` would write to a file."""
    if f".{format}" not in _MARKS:
        raise UsageError(f"a report's format is html or csv, not {format!r}")
    return _encoded(report(store, case_ids=case_ids, by=by, against=against, cases=cases), format)


def _encoded(report: Report, format: str) -> bytes:
    from trocar.cohort.page import page

    if format == "html":
        return page(report).encode()
    return csv_text(report.rows()).encode("utf-8-sig")  # the mark tells Excel the encoding
