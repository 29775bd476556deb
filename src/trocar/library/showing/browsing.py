"""Listing cases, notes and collections, and comparing."""

from collections.abc import Callable
from typing import Any

from trocar.cohort import InStep
from trocar.library.annotation.reviewing import DOUBTFUL_BELOW
from trocar.library.cohorts.colours import colour_order
from trocar.library.showing import shapes
from trocar.library.showing.roster import PlainError, Roster, Shown, field_rank
from trocar.library.showing.seeing import Seeing
from trocar.palette import colour_of
from trocar.store.collections import Collection
from trocar.store.notes import Note
from trocar.workflows import CHOLEC80_PHASES

_MOST_CHOICES = 60
_MOST_NOTES = 200
_MOST_COMPARED = 100
_MOST_FINDINGS = 50


class Browsing(Seeing):
    def overview(self) -> shapes.Overview:
        roster = self._roster()
        order = colour_order(self._library.store, roster.phase_order) if roster.phases else []
        phases = [
            shapes.Phase(label, colour_of(place))
            for place, label in enumerate(order)
            if label in roster.phases
        ]
        return shapes.Overview(
            role="owner" if self.is_owner else "viewer",
            case_count=len(roster.cases),
            rate_hz=self._library.store.rate_hz if self._library.exists else 1.0,
            is_drawn=any("drawn" in value for value in roster.field_values.get("footage", ())),
            phases=phases,
            suggested_phases=[label for label in CHOLEC80_PHASES if label not in roster.phases],
            fields=[
                shapes.FieldChoices(name, _choices(roster, name))
                for name in sorted(roster.field_values, key=field_rank)
            ],
            doubtful_below=DOUBTFUL_BELOW,
        )

    def cases(
        self,
        wanted: shapes.CaseFilter,
        *,
        sort: str = "name",
        descending: bool = False,
        offset: int = 0,
        limit: int | None = None,
    ) -> shapes.CasePage:
        cases = sorted(self._roster().matching(wanted), key=self._order(sort), reverse=descending)
        page = [shapes.CaseSummary(**one.summary()) for one in cases[offset:][:limit]]
        return shapes.CasePage(page, total=len(cases))

    def notes(self, words: str = "") -> shapes.NotePage:
        cases = self._roster().by_row
        notes = [n for n in self._library.notes(words) if self._sees(n) and n.case_id in cases]
        notes.sort(key=lambda note: cases[note.case_id].name)
        shown = [shown_note(note, cases[note.case_id]) for note in notes[:_MOST_NOTES]]
        return shapes.NotePage(shown, total=len(notes))

    def collections(self) -> list[shapes.ShownCollection]:
        roster = self._roster()
        return [
            shown_collection(one, roster) for one in self._library.collections() if self._sees(one)
        ]

    def compare(self, wanted: shapes.CaseFilter, *, case_id: str | None) -> shapes.Comparison:
        """The figures of the cases that match, and where one case stands among them."""
        roster = self._roster()
        chosen = None if case_id is None else roster[case_id]
        if not roster.cases:
            return shapes.Comparison()
        cohort = self._library.cohort(case_ids=roster.rows(wanted), aliased=True)
        counted = [roster[figures.case] for figures in cohort.cases]
        longest = sorted(counted, key=lambda one: -one.duration_s)[:_MOST_COMPARED]
        return shapes.Comparison(
            length=cohort.length,
            phases=list(cohort.phases),
            cases=[shapes.CaseSummary(**one.summary()) for one in longest],
            findings=[
                shapes.ShownFinding(
                    case_id=found.case,
                    case=roster[found.case].name,
                    text=found.text,
                    model_share=found.model_share,
                )
                for found in cohort.findings[:_MOST_FINDINGS]
            ],
            finding_count=len(cohort.findings),
            notes=list(cohort.notes),
            chosen=shapes.CaseSummary(**chosen.summary()) if chosen else None,
            standing=cohort.standing(chosen.timed.figures(aliased=True)) if chosen else None,
        )

    def in_step(self, first_id: str, second_id: str) -> InStep:
        roster = self._roster()
        return self._library.in_step(roster[first_id].id, roster[second_id].id, aliased=True)

    def _sees(self, written: Note | Collection) -> bool:
        return self.is_owner or written.shared

    def _order(self, sort: str) -> Callable[[Shown], Any]:
        if sort == "name":
            return lambda one: one.name.casefold()
        if sort == "duration":
            return lambda one: one.duration_s
        # Folders are added in the order of their files' names, which viewers must not learn.
        if sort == "added" and self.is_owner:
            return lambda one: one.timed.case.id
        if (name := sort.removeprefix("field:")) != sort:
            return lambda one: _field_order(one.fields.get(name))
        raise PlainError(f"cannot sort by {sort!r}; choose name, duration or field:NAME")


def shown_note(note: Note, case: Shown) -> shapes.ShownNote:
    return shapes.ShownNote(
        id=note.id,
        case_id=case.id,
        case=case.name,
        aspect=case.aspect,
        time_s=note.time_s,
        text=note.text,
        shared=note.shared,
    )


def shown_collection(collection: Collection, roster: Roster) -> shapes.ShownCollection:
    moments = [
        shapes.CollectedMoment(id=moment.id, **case.moment(moment.start_s, moment.end_s))
        for moment in collection.moments
        if (case := roster.by_row.get(moment.case_id))
    ]
    return shapes.ShownCollection(collection.id, collection.name, collection.shared, moments)


def _choices(roster: Roster, name: str) -> list[str]:
    values = roster.field_values[name]
    tells_apart = len(values) > 1 or any(name not in one.fields for one in roster.cases)
    return sorted(values, key=_field_order) if tells_apart and len(values) <= _MOST_CHOICES else []


def _field_order(value: str | None) -> tuple[int, float, str]:
    """Numbers by size, then text, then the cases that lack the field."""
    if value is None:
        return 2, 0.0, ""
    is_number = value.replace(".", "", 1).isdecimal()
    return (0, float(value), "") if is_number else (1, 0.0, value.casefold())
