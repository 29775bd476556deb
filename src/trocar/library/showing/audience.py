"""Watching and searching, which completes what an audience can do."""

import io
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from trocar.errors import InputError, UsageError
from trocar.library.clips.clipping import PIECE_TYPE
from trocar.library.privacy.burnt_in_text import CaseText
from trocar.library.privacy.hiding import OUTSIDE_TRACK, privacy_of
from trocar.library.showing import shapes
from trocar.library.showing.browsing import Browsing, shown_note
from trocar.library.showing.roster import NotShownError, PlainError, shown_spans
from trocar.privacy.stretches import without
from trocar.store import Case, labels
from trocar.store.cases import printable
from trocar.timeline import PHASE_TRACK, Span

PIECE_S = 2.0
# Any other track may have come from a file of free text.
_VIEWERS_TRACKS = ("tools",)


class Audience(Browsing):
    def case(self, case_id: str) -> shapes.CaseDetail:
        library, case = self._library, self._case(case_id)
        # Read before the labels, so that a change in between makes an edit stale, not wrong.
        owners = self._for_the_owner(case) if self.is_owner else {}
        shown, privacy = self._shown(case), privacy_of(library.store, case)
        summary = shown.summary()
        if self.is_owner:
            summary["phases"] = shown.phases_to_edit()
            owners["shown"] = [shapes.Stretch(one.start_s, one.end_s) for one in privacy.shown]
        others = [
            shapes.Track(name, shown_spans(timeline), is_editable=False)
            for name, timeline in labels.current(library.store, case).items()
            if name not in (PHASE_TRACK, OUTSIDE_TRACK)
            if self.is_owner or name in _VIEWERS_TRACKS
        ]
        return shapes.CaseDetail(
            **summary,
            **owners,
            tracks=[
                shapes.Track(PHASE_TRACK, summary["phases"], is_editable=self.is_owner),
                shapes.Track(OUTSIDE_TRACK, shown_spans(privacy.outside), self.is_owner),
                *others,
            ],
            doubts=[shapes.Stretch(one.start_s, one.end_s) for one in library.doubts(case.name)],
            notes=[shown_note(n, shown) for n in library.notes(case=case.name) if self._sees(n)],
            is_endoscopic=privacy.is_endoscopic,
        )

    def picture(self, case_id: str, *, time_s: float | None = None) -> bytes:
        """The stored JPEG nearest a time, or black where that is hidden.

        With no time, the middle of the longest stretch that is not hidden.
        """
        case = self._case(case_id)
        if not self._is_ready(case, hurry=False):
            return _plain("Being prepared")
        if time_s is None:
            hidden = privacy_of(self._library.store, case).hidden
            stretches = without([Span(0, case.duration_s)], hidden)
            time_s = max(stretches, key=lambda span: span.duration_s, default=Span(0, 1)).middle_s
        return self._library.thumbnail(case.name, time_s, safe=not self.is_owner) or _plain()

    def playback(self, case_id: str) -> shapes.Playback:
        case = self._case(case_id)
        return shapes.Playback(
            has_original=self.is_owner and self._library.playable_file(case.name) is not None,
            frame_rate=case.frame_rate,
            piece_type=PIECE_TYPE,
            piece_s=PIECE_S,
            piece_count=_piece_count(case),
            is_ready=self._is_ready(case, hurry=True),
        )

    def is_ready(self, case_id: str) -> bool:
        """Whether its pieces can be had without a long wait. If not, it is prepared next."""
        return self._is_ready(self._case(case_id), hurry=True)

    def is_surveyed(self, case_id: str) -> bool:
        return CaseText(self._library.store, self._case(case_id)).is_surveyed

    def piece(self, case_id: str, *, number: int) -> bytes:
        case = self._case(case_id)
        count = _piece_count(case)
        if not 0 <= number < count:
            raise NotShownError(f"the pieces are numbered from 0 to {count - 1}, not {number}")
        end_s = (number + 1) * PIECE_S if number < count - 1 else case.duration_s
        return self._library.piece(case.name, number * PIECE_S, end_s, safe=not self.is_owner)

    def search(self, query: shapes.Moment | Path, options: shapes.SearchOptions) -> shapes.Found:
        """Moments like one of a case, or like a clip or a still."""
        roster = self._roster()

        def real(moment: shapes.Moment) -> tuple[str, float, float]:
            return roster[moment.case_id].timed.case.name, moment.start_s, moment.end_s

        source, start_s, end_s = (query, None, None) if isinstance(query, Path) else real(query)
        if unknown := set(options.phases) - roster.phases:
            raise PlainError(f"there is no phase {min(unknown)!r}")
        if not roster.cases:
            return shapes.Found([], None)
        try:
            hits = self._library.search(
                source,
                start=start_s,
                end=end_s,
                top=options.top,
                case_ids=roster.rows(shapes.CaseFilter(fields=options.fields)),
                same_case=options.same_case,
                per_case=options.per_case,
                phases=set(options.phases),
                right=[real(moment) for moment in options.right],
                wrong=[real(moment) for moment in options.wrong],
            )
        except (InputError, UsageError) as error:
            if not isinstance(query, Path) or not str(error).startswith(str(query)):
                raise
            raise PlainError(str(error).replace(str(query), query.name)) from error
        shown = [
            shapes.ShownHit(
                **one.moment(hit.start_s, hit.end_s), score=hit.score, same_footage=hit.same_footage
            )
            for hit in hits
            if (one := roster.by_real_name.get(hit.case))
        ]
        if isinstance(query, Path):
            return shapes.Found(shown, None)
        asked = roster[query.case_id].moment(query.start_s, query.end_s)
        return shapes.Found(shown, shapes.ShownMoment(**asked))

    def _is_ready(self, case: Case, *, hurry: bool) -> bool:
        return not self._preparer or self._preparer.is_ready(case, hurry=hurry)

    def _for_the_owner(self, case: Case) -> dict[str, Any]:
        recording = shapes.RecordingFacts(
            paths=[printable(str(path)) for path in self._library.recordings(case.name)],
            codec=case.codec,
            width=case.width,
            height=case.height,
            frame_rate=case.frame_rate,
            damage=list(map(printable, case.damage)),
        )
        return {"recording": recording, **asdict(self._library.edit_state(case.name))}


def _piece_count(case: Case) -> int:
    return max(round(case.duration_s / PIECE_S), 1)


@cache
def _plain(words: str = "") -> bytes:
    """A black JPEG, with some words on it if any."""
    image, jpeg = Image.new("RGB", (224, 224) if words else (16, 16)), io.BytesIO()
    ImageDraw.Draw(image).text((112, 112), words, "silver", ImageFont.load_default(18), "mm")
    image.save(jpeg, "JPEG")
    return jpeg.getvalue()
