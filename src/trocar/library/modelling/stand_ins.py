"""Frames of an earlier rate, which stand in while a case's recording is away."""

from collections import deque
from dataclasses import replace

from trocar.store import Case, Store

_SETTING = "stand_ins"


def write_stand_ins(store: Store, case: Case, *, rate_hz: float) -> None:
    """All the frames are kept, even for a slower rate: they may be all that is left."""
    with store.case_lock(case.fingerprint):
        frames, files = store.files(case).frames, store.files(replace(case, rate_hz=rate_hz))
        if store.cases.with_id(case.id) and not files.has_frames():
            deque(files.write_frames(zip(frames.times_s.tolist(), frames, strict=True)), maxlen=0)


def has_stand_ins(store: Store, case: Case) -> bool:
    return [case.id, case.rate_hz] in store.catalogue.setting(_SETTING, [])


def note_stand_ins(store: Store, case: Case, has_them: bool) -> None:
    if has_stand_ins(store, case) != has_them:
        with store.catalogue.writing():
            own = [case.id, case.rate_hz]
            others = [one for one in store.catalogue.setting(_SETTING, []) if one != own]
            store.catalogue.set_setting(_SETTING, others + [own] * has_them)
