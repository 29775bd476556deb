"""The boxes that hide parts of a case's picture, and the owner's say in them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from trocar.errors import UsageError
from trocar.library.privacy.burnt_in_text import CaseText
from trocar.library.privacy.hiding import Privacy, final_privacy_of, privacy_of, span_of
from trocar.library.privacy.insets import insets_are_known, insets_of
from trocar.privacy.boxes import Box, less_dismissed
from trocar.progress import Progress, silent
from trocar.store import Case, Store
from trocar.store import boxes as stored_boxes
from trocar.store.boxes import SaidBox
from trocar.store.signatures import signed

MOST_DRAWN = 1000  # in one case


@dataclass(frozen=True, slots=True, kw_only=True)
class ListedBox:
    """Its edges are fractions of the whole picture's width and height."""

    id: str
    kind: str
    """`text`, `inset`, or `drawn` by a person."""
    left: float
    top: float
    right: float
    bottom: float
    start_s: float
    end_s: float
    hides: bool
    """False once a person has taken it away."""
    author: str = ""
    """Who drew it, or last took it away or put it back."""


def boxes(
    store: Store, case: str | Case, *, survey: bool = True, progress: Progress = silent
) -> list[ListedBox]:
    """The boxes of a case so far, with those taken away.

    The case is first looked at for insets and text if it never was, unless `survey` is False.
    """
    found = store.cases[case]
    text = CaseText(store, found)
    if survey:
        survey_case(store, found, text, progress=progress)
    return list(map(_listed, _boxes_so_far(store, found, text)))


def survey_case(store: Store, case: Case, text: CaseText, *, progress: Progress) -> None:
    """The slow looks across a whole case, which come once before any picture of it leaves."""
    if final_privacy_of(store, case).is_endoscopic:
        insets_of(store, case, progress=progress)
    text.survey(progress=progress)


def is_surveyed(store: Store, case: Case) -> bool:
    return CaseText(store, case).is_surveyed and (
        insets_are_known(store, case) or not privacy_of(store, case).is_endoscopic
    )


def draw_box(
    store: Store,
    case: str | Case,
    edges: Sequence[float],
    *,
    start: float | str | None = None,
    end: float | str | None = None,
) -> ListedBox:
    """Hide a rectangle, by default for the whole case.

    `edges` are its left, top, right and bottom, in fractions of the whole picture.
    """
    found = store.cases[case]
    span = span_of(found, start, end)
    left, top, right, bottom = map(float, edges) if len(edges) == 4 else (0, 0, 0, 0)
    box = Box(left, top, right, bottom, span.start_s, span.end_s, "drawn")
    if not box.is_sound:
        raise UsageError(
            "a box is its left, top, right and bottom edges, each from 0 to 1, "
            f"such as 0, 0, 0.3, 0.1 for the top left corner; not {list(edges)[:5]}"
        )
    if sum(one.box.kind == "drawn" for one in stored_boxes.of_case(store, found)) >= MOST_DRAWN:
        raise UsageError(f"a case has at most {MOST_DRAWN} drawn boxes")
    stored_boxes.write(store, found, box, hides=True)
    return _listed(SaidBox(box, True, signed()))


def set_box(store: Store, case: str | Case, box_id: str, *, hides: bool) -> None:
    """Take a box away, so that what is under it shows; or put it back."""
    found = store.cases[case]
    listed = _boxes_so_far(store, found, CaseText(store, found))
    if not (box := next((box for box, *_ in listed if box.id == box_id.lower()), None)):
        raise UsageError(
            f"{found.name} has no box {box_id!r}. A box gets a new id when it grows; "
            "list the boxes again"
        )
    left, top, right, bottom = (min(max(edge, 0), 1) for edge in box.edges)
    box = Box(left, top, right, bottom, max(box.start_s, 0), box.end_s, box.kind)
    stored_boxes.write(store, found, box, hides=hides)


def boxes_in_force(store: Store, case: Case, text: CaseText, privacy: Privacy) -> list[Box]:
    """What was drawn or found, less what a person took away."""
    every = _all_boxes(store, case, text, with_insets=privacy.is_endoscopic)
    return [box for box, hides, _ in every if hides]


def _boxes_so_far(store: Store, case: Case, text: CaseText) -> list[SaidBox]:
    with_insets = privacy_of(store, case).is_endoscopic and insets_are_known(store, case)
    return _all_boxes(store, case, text, with_insets=with_insets)


def _all_boxes(store: Store, case: Case, text: CaseText, *, with_insets: bool) -> list[SaidBox]:
    said = stored_boxes.of_case(store, case)
    # A found box that was put back is listed as its detector has it now.
    own = [one for one in said if one.box.kind == "drawn" or not one.hides]
    insets = insets_of(store, case) if with_insets else []
    found = less_dismissed([*text.boxes, *insets], [one.box for one in said if not one.hides])
    every = [*own, *(SaidBox(box, True) for box in found)]
    return sorted(every, key=lambda one: (one.box.start_s, one.box.top, one.box.left))


def _listed(said: SaidBox) -> ListedBox:
    shown = asdict(said.box)
    del shown["appearance"]
    return ListedBox(id=said.box.id, hides=said.hides, author=said.signature.author, **shown)
