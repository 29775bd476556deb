"""`remove`, for named cases, for withdrawn consent, and under the retention rule."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from trocar.cli.options import (
    FieldOption,
    LibraryOption,
    PhaseOption,
    Repeated,
    WithinOption,
    cases_to_change,
    open_library,
)
from trocar.cli.terminal import as_text, print_table, tell
from trocar.errors import UsageError

if TYPE_CHECKING:
    from trocar.library.verbs import Library
    from trocar.store import Case

app = typer.Typer()


@app.command()
def remove(
    names: Annotated[
        Repeated, typer.Argument(metavar="[CASE]...", help="Or choose them by filters.")
    ] = None,
    within: WithinOption = None,
    field: FieldOption = None,
    phase: PhaseOption = None,
    withdrawn: Annotated[
        bool, typer.Option("--withdrawn", help="Consent is withdrawn: never take them in again.")
    ] = False,
    due: Annotated[
        bool, typer.Option("--due", help="List what the retention rule makes due, and ask.")
    ] = False,
    due_after: Annotated[
        str | None,
        typer.Option(
            metavar="AGE", help="Set that rule, such as 10y, 18m or never, and only list."
        ),
    ] = None,
    date_field: Annotated[
        str, typer.Option(metavar="KEY", help="With --due-after: the operation's date.")
    ] = "date",
    collected_too: Annotated[
        bool, typer.Option("--collected-too", help="With --due-after: cases in collections too.")
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Erase them and their labels without asking.")
    ] = False,
    library: LibraryOption = None,
) -> None:
    """Erase cases from the library. A recording goes only if it was uploaded.

    It asks first if a person has labelled a case, or if filters chose it. Models that learnt from
    the case are named, and stay until `models remove`.

    A withdrawal keeps the alias and a hash of the footage, but no name or picture. `add
    --lift-withdrawal` undoes it.

    Under the retention rule, a case's age counts from its date field, or else from the day it was
    added. Cases in a collection are kept unless --collected-too is given. With --due, --yes needs
    the cases to be named. `add` and `restore` leave the erased recordings out, as withdrawn ones.
    """
    opened, is_filtered = open_library(library), bool(within or field or phase)
    if due_after is not None:
        if names or is_filtered or withdrawn or due or yes:
            raise UsageError("--due-after only sets the rule; erase with --due afterwards")
        months = _months(due_after)
        opened.set_retention(months, date_field=date_field, keep_collected=not collected_too)
        _list_due(opened)
        return
    if date_field != "date" or collected_too or (due and (withdrawn or is_filtered)):
        raise UsageError("those options do not go together; see `trocar remove --help`")
    if due and not names:
        if not (chosen := _list_due(opened)):
            return
        if yes:
            raise UsageError("--yes confirms only cases that you name; name them, or leave it out")
    else:
        chosen = cases_to_change(opened, names or [], within=within, field=field, phase=phase)
    recordings = [path for case in chosen for path in opened.recordings(case)]
    has_asked = _confirm(opened, chosen, lists=is_filtered, must_ask=due, yes=yes)
    if due:
        removal = opened.remove_due(chosen)
    else:
        removal = opened.remove(chosen, with_labels=yes or has_asked, withdrawn=withdrawn)
    _print_result(len(chosen), left=[str(path) for path in recordings if path.exists()])
    for note in removal.notes:
        print(as_text(note))


def _confirm(
    library: "Library", chosen: Sequence["Case"], *, lists: bool, must_ask: bool, yes: bool
) -> bool:
    """Ask if a person's work would go, or if they did not name the cases. True if it was due."""
    from trocar.cohort.summary import count_of_cases
    from trocar.library.removing import holds_work

    worked_on = {case.id for case in chosen if holds_work(library.store, case)}
    question = f"Remove {count_of_cases(len(chosen))}" if must_ask else ""
    if lists or (worked_on and len(chosen) > 1):
        for case in chosen:
            tell(case.name + "  (with a person's labels or notes)" * (case.id in worked_on))
        question = f"Remove {count_of_cases(len(chosen))}"
    elif worked_on:
        question = f"{chosen[0].name} has a person's labels or notes, which would go with it. "
        question += "Remove it"
    if question and not yes:
        for note in library.holders(chosen).notes:
            tell(note)
        typer.confirm(as_text(f"{question} (as --yes does)?"), abort=True, err=True)
    return bool(worked_on)


def _print_result(count: int, *, left: list[str]) -> None:
    from trocar.labels.names import some_of

    done, kept = "Removed.", "Its recording is left as it is"
    if count > 1:
        done, kept = f"Removed {count:,} cases.", "Their recordings are left as they are"
    print(as_text(f"{done} {kept}: {some_of(left)}" if left else done))


def _list_due(library: "Library") -> list["Case"]:
    found = library.retention()
    if not found.rule:
        print("There is no retention rule; `trocar remove --due-after 10y` sets one.")
        return []
    print(f"Cases are kept for {found.rule.months} months. Due: {len(found.due) or 'none'}.")
    rows = [
        (one.case.name, one.dated, "operated" if one.is_operation_date else "added", state)
        for state, some in (("due", found.due), ("kept for teaching", found.kept))
        for one in some
    ]
    if rows:
        print_table(["Case", "Date", "When it was", "State"], rows)
    return [one.case for one in found.due]


def _months(age: str) -> int | None:
    if (typed := age.strip().lower()) == "never":
        return None
    if not (match := re.fullmatch(r"([0-9]{1,6}) ?(y|years?|m|months?)", typed)):
        raise UsageError(f"{age!r} is no age; write one as 10y, 18m or never")
    return int(match[1]) * (12 if match[2][0] == "y" else 1)
