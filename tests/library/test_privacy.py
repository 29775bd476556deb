import csv
import io
from concurrent.futures import CancelledError

import numpy as np
import pytest
from PIL import Image

from tests.advice import raises_advised
from tests.theatre import NAME, bag, blanket, operation_clip
from trocar.errors import UsageError
from trocar.library.privacy.hiding import OUTSIDE_TRACK, WithheldError
from trocar.timeline import Span, Timeline


@pytest.fixture
def add(library, tmp_path):

    def add(case, trips=(), **settings):
        library.add(operation_clip(tmp_path / f"{case}.mp4", trips, **{"fps": 2, **settings}))

    return add


def bounds(timeline):
    return [(span.start_s, span.end_s) for span in timeline]


def test_a_trip_outside_is_found_on_adding_and_left_out_of_thumbnails_and_hits(library, add):
    add("first", [(10, 16)], duration_s=30)
    add("second", [(4, 10)], duration_s=30)
    assert bounds(library.privacy("first").hidden) == [(9, 16)]
    assert library.privacy_of_all()["first"] == library.privacy("first")
    assert [library.thumbnail("first", t) is None for t in (5, 12, 20)] == [False, True, False]
    hits = library.search("second", start=5, end=9)
    assert hits
    assert all(hit.end_s <= 9 or hit.start_s >= 16 for hit in hits)


def test_a_viewers_thumbnail_has_no_lettering_in_its_corner(library, add):
    add("case", name=f"      {NAME}")

    def corner(**settings):
        return np.asarray(Image.open(io.BytesIO(library.thumbnail("case", 3, **settings))))[
            :18, :24
        ]

    assert corner().max() > 150
    assert corner(safe=True).max() < 20


def test_corrections_win_and_can_be_taken_back(library, add):
    add("case", [(4, 8)])
    library.correct_outside("case", start=3, end=5, outside=False)
    library.correct_outside("case", start="0:10", end=99, outside=True)
    spans = library.privacy("case").outside
    assert [(s.start_s, s.end_s, s.source) for s in spans] == [(5, 8, "model"), (10, 12, "person")]
    library.correct_outside("case", start=0, end=12, outside=None)
    assert bounds(library.privacy("case").outside) == [(3, 8)]


def test_corrections_carry_over_to_other_cases_and_later_ones(library, add):
    add("taught", [(2, 5, bag), (8, 10, blanket)])
    add("other", [(1, 3, blanket), (7, 10, bag)])
    assert bounds(library.privacy("other").hidden) == [(6, 10)]
    said = Timeline([Span(1, 6, "inside"), Span(8, 10, "outside")])
    library.set_labels("taught", said, track=OUTSIDE_TRACK)
    assert library.learn_outside() == ["other", "taught"]
    assert bounds(library.privacy("other").hidden) == [(0, 3)]
    add("later", [(5, 7, blanket)])
    assert bounds(library.privacy("later").hidden) == [(4, 7)]

    library.remove("taught", with_labels=True)
    library.learn_outside()
    assert bounds(library.privacy("other").hidden) == [(6, 10)]


@pytest.mark.parametrize("cases", [["bench"], None], ids=["for the case", "for the library"])
def test_what_is_nearly_all_outside_is_its_owners_alone_until_they_say(
    library, add, tmp_path, cases
):
    add("bench", [(0, 11)])
    assert library.privacy("bench").is_withheld
    assert not library.privacy("bench").hidden
    assert library.thumbnail("bench", 3)
    assert library.piece("bench", 0, 12, safe=False)
    assert library.thumbnail("bench", 11, safe=True) is None
    with pytest.raises(WithheldError):
        library.piece("bench", 11, 12)
    with raises_advised(WithheldError, match="not-endoscopic"):
        library.clip("bench", output=tmp_path)

    library.set_endoscopic(False, cases=cases)
    assert library.thumbnail("bench", 3, safe=True)
    assert library.clip("bench", output=tmp_path).hidden == ()
    library.correct_outside("bench", start=2, end=3, outside=True)
    assert bounds(library.clip("bench", output=tmp_path).hidden) == [(2, 3)]


def test_what_is_said_of_a_case_overrules_the_library(library, add):
    add("case", [(4, 8)])
    library.set_endoscopic(False)
    assert not library.privacy("case").hidden
    library.set_endoscopic(True, cases=["case"])
    assert bounds(library.privacy("case").hidden) == [(3, 8)]
    with pytest.raises(UsageError):
        library.set_endoscopic(False, cases=["case", "nobody"])
    assert library.privacy("case").is_endoscopic


def test_a_case_whose_findings_are_lost_is_judged_again(library, add):
    add("case", [(4, 8)])
    with library.store.catalogue.writing() as db:
        db.execute("DELETE FROM outside_surveys")
    library.store.files(library.case("case")).cues_file.write_bytes(b"damaged")
    assert bounds(library.privacy_of_all()["case"].hidden) == [(3, 8)]


def test_frames_of_a_new_rate_are_judged_even_if_resampling_is_cut_short(library, add):
    def stop_once_switched(stage, done, total):
        if library.store.rate_hz == 2:
            raise CancelledError

    add("case", [(4.5, 5)], keyframe_every=2, options={"sc_threshold": "0"})
    assert not library.privacy_of_all()["case"].hidden
    with pytest.raises(CancelledError):
        library.resample(2, progress=stop_once_switched)
    assert library.thumbnail("case", 4.5, safe=True) is None
    assert library.privacy_of_all()["case"].hides(4.5)


def test_a_real_operation(library, real_data):
    library.add(real_data / "cholec80/videos/video04.mp4")
    privacy = library.privacy("video04")
    with (real_data / "cholec80/out_of_body.csv").open() as file:
        rows = [row for row in csv.reader(file) if row[0] == "video04" and row[3] == "outside"]
    times_s = [t for _, start, end, _ in rows for t in range(int(start), int(end))]
    assert len(times_s) == 32
    assert all(map(privacy.hides, times_s))
    assert sum(span.duration_s for span in privacy.hidden) < 0.1 * 1524
