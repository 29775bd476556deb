"""The insets of a case. They are looked for when first needed, and kept with its cues."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from trocar.library.privacy.out_of_body import evidence, voter_of
from trocar.privacy.boxes import Box
from trocar.privacy.cues import MINIATURE_SIZE, ColourMeter
from trocar.privacy.detector import plainly_room, plainly_tissue
from trocar.privacy.insets import Content, find_insets
from trocar.privacy.second_vote import with_vote
from trocar.privacy.view import WHOLE
from trocar.progress import Progress, silent
from trocar.store import Case, Store, outside


def insets_are_known(store: Store, case: Case) -> bool:
    return "insets" in (outside.read_cues(store.files(case)) or {})


def insets_of(store: Store, case: Case, *, progress: Progress = silent) -> list[Box]:
    files = store.files(case)
    if "insets" not in (arrays := evidence(store, files, is_final=True)):
        with store.case_lock(f"{case.fingerprint}-insets"):  # one looks, and the others wait
            if "insets" not in (arrays := evidence(store, files, is_final=True)):
                found = _find(store, case, progress)
                rows = [(*box.edges, box.start_s, box.end_s) for box in found]
                arrays["insets"] = np.array(rows, np.float64).reshape(-1, 6)
                outside.write_cues(files, arrays)
    area = case.picture_area
    origin = np.array([area["left"], area["top"]] * 2)
    size = np.array([area["right"], area["bottom"]] * 2) - origin
    boxes = []
    for row in arrays["insets"]:
        left, top, right, bottom = (origin + row[:4] * size).tolist()
        boxes.append(Box(left, top, right, bottom, float(row[4]), float(row[5]), "inset"))
    return boxes


def _find(store: Store, case: Case, progress: Progress) -> list[Box]:
    from trocar.video.frame import FRAME_SIZE  # here, since it loads the decoder

    frames, voter, meter = store.files(case).frames, voter_of(store, case), ColourMeter(WHOLE)

    def content_of(parts: Sequence[Image.Image]) -> list[Content]:
        cues = meter.of(np.array([part.resize((MINIATURE_SIZE,) * 2) for part in parts]))
        if voter:
            squares = (np.asarray(part.resize((FRAME_SIZE,) * 2)) for part in parts)
            cues = with_vote(cues, np.concatenate(list(map(voter.vector, squares))))
        return [
            "tissue" if is_tissue else "room" if is_room else "unknown"
            for is_tissue, is_room in zip(plainly_tissue(cues), plainly_room(cues), strict=True)
        ]

    return find_insets(
        frames, frames.times_s, duration_s=case.duration_s, content_of=content_of, progress=progress
    )
