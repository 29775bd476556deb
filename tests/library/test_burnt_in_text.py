"""Names are drawn over drawn tissue, and must be black wherever a picture leaves."""

import io
import shutil
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from benchmarks.drawn_names import BEHAVIOURS, draw_up, fonts
from tests.footage import write_video
from tests.theatre import NAME, operation, tissue
from trocar import Library
from trocar.errors import InputError, UsageError
from trocar.library.privacy.burnt_in_text import CaseText
from trocar.privacy.text import finding

SIZE = (320, 180)
BLACK = 30  # what is left of it beside a bright edge, once it is encoded


def captioned(*captions, background=tissue):
    """A painter of a full frame. A caption is its text, corner, size, start and end."""

    def paint(time_s):
        image = Image.fromarray(background(time_s)).resize(SIZE)
        for text, corner, size, start_s, end_s in captions:
            if start_s <= time_s + 1e-6 < end_s:
                ImageDraw.Draw(image).text(corner, text, "white", ImageFont.load_default(size))
        return np.asarray(image)

    return paint


def place_of(text, corner, size, *_):
    left, top, right, bottom = ImageFont.load_default(size).getbbox(text)
    return np.s_[corner[1] + top : corner[1] + bottom, corner[0] + left : corner[0] + right]


def decoded(video):
    with av.open(io.BytesIO(video) if isinstance(video, bytes) else video) as container:
        return [(f.time, f.to_ndarray(format="rgb24")) for f in container.decode(video=0)]


def shown_times(video, place):
    return [round(t, 1) for t, pixels in decoded(video) if pixels[place].max() > BLACK]


def thumbnail(library, case, time_s):
    jpeg = library.thumbnail(case, time_s, safe=True)
    return np.asarray(Image.open(io.BytesIO(jpeg)).resize(SIZE))


STEADY = (NAME, (20, 14), 16, 0, 99)
BRIEF = ("Roe 19540211", (120, 130), 22, 7.3, 8.3)


@pytest.fixture(scope="module")
def _lettered(make_library, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lettered")
    library = make_library(folder / "library")
    library.add(write_video(folder / "Doe.mp4", captioned(STEADY, BRIEF), duration_s=12, fps=10))
    library.boxes("Doe")
    return library


@pytest.fixture
def lettered(_lettered, tmp_path):
    """Its case `Doe` has been surveyed, and not yet looked at closely."""
    return Library(shutil.copytree(_lettered.path, tmp_path / "library"))


@pytest.mark.parametrize(("seed", "behaviour"), list(enumerate(BEHAVIOURS)))
def test_names_of_any_look_are_black_in_every_picture(library, tmp_path, seed, behaviour):
    size = (480, 272)
    names = draw_up(
        np.random.default_rng(seed),
        size=size,
        count=4,
        duration_s=3,
        behaviours=[behaviour],
        files=fonts(),
    )

    def paint(time_s):
        image = Image.fromarray(tissue(time_s)).resize(size)
        for name in names:
            name.draw(image, time_s)
        return np.asarray(image)

    library.add(write_video(tmp_path / "case.mp4", paint, duration_s=3, fps=8))
    pictures = decoded(library.clip("case", output=tmp_path).file)
    for name in names:
        seen = [(t, pixels) for t, pixels in pictures if name.opacity(t)]
        assert seen
        for time_s, pixels in seen:
            left, top, right, bottom = np.maximum(name.rectangle(time_s), 0)
            assert pixels[top:bottom, left:right].max(initial=0) <= 2 * BLACK, (name, time_s)
    if behaviour != "scrolling":  # where each name takes all its rows
        assert all((pixels.max(axis=2) > BLACK).mean() > 0.25 for _, pixels in pictures)


def test_a_second_of_text_is_black_from_its_first_picture_to_its_last(lettered, tmp_path):
    clip = lettered.clip("Doe", output=tmp_path)
    assert shown_times(clip.file, place_of(*STEADY)) == []
    shown = shown_times(clip.file, place_of(*BRIEF))
    assert not [time_s for time_s in shown if 7 <= time_s <= 8.6]
    assert {0, 4, 11.5} <= set(shown)
    assert len(shown_times(clip.file, np.s_[60:100])) == 120
    assert 0.05 < clip.boxed_share < 0.25
    assert "Blackened boxes" in clip.masking[1]
    assert not (np.asarray(Image.open(clip.sheet))[26:].min(axis=2) > 245).any()


@pytest.mark.parametrize("stretch", [(6, 7.4), (8.2, 10)])
def test_a_piece_hides_text_of_which_it_holds_one_picture(lettered, stretch):
    assert (
        decoded(lettered.piece("Doe", *stretch, safe=False))[-1][1][place_of(*STEADY)].max() > 240
    )
    shown = shown_times(lettered.piece("Doe", *stretch), place_of(*BRIEF))
    assert not {7.3, 8.2} & set(shown)


def test_a_thumbnail_hides_text_that_the_survey_did_not_see(lettered):
    assert all(box.top < 0.3 for box in lettered.boxes("Doe"))
    pixels = thumbnail(lettered, "Doe", 8)
    assert max(pixels[place_of(*caption)].max() for caption in (STEADY, BRIEF)) <= BLACK
    assert pixels[60:100, :, 0].min() > BLACK


def test_a_sheet_of_hits_has_no_lettering_and_no_name_of_a_case(lettered, tmp_path, monkeypatch):
    written, write = [], ImageDraw.ImageDraw.text
    monkeypatch.setattr(
        ImageDraw.ImageDraw, "text", lambda *call: written.append(call[2]) or write(*call)
    )
    Image.fromarray(captioned(BRIEF)(8)).save(still := tmp_path / "still.png")
    written.clear()
    for query, when in (("Doe", {"start": 7.5, "end": 8.5}), (still, {})):
        assert lettered.search(query, **when, top=1, same_case=True, sheet=tmp_path / "sheet.png")
        pictures = np.asarray(Image.open(tmp_path / "sheet.png"))[52:]
        assert pictures[..., 0].max() > 150
        assert pictures.min(axis=2).max() < 170  # tissue has little green, and white has much
    assert "Doe" not in " ".join(written)
    assert any(text.startswith("1. case-") for text in written)


def test_text_is_hidden_in_a_stretch_that_a_person_showed(lettered):
    lettered.correct_outside("Doe", start=0, end=12, outside=False)
    piece = lettered.piece("Doe", 0, 1)
    assert shown_times(piece, place_of(*STEADY)) == []
    assert shown_times(piece, np.s_[60:100])


def test_a_title_card_in_a_later_part_is_black(library, tmp_path):
    title = (NAME, (30, 60), 48, 0, 1)
    card = captioned(title, background=lambda time_s: np.full((9, 9, 3), (0, 90, 160), np.uint8))
    parts = [
        write_video(tmp_path / f"{number}.mp4", paint, duration_s=duration_s, fps=5)
        for number, (paint, duration_s) in enumerate([(captioned(), 4), (card, 1)])
    ]
    library.add(parts, case="whole")
    shown = shown_times(library.clip("whole", output=tmp_path).file, place_of(*title))
    assert 0 in shown
    assert max(shown) < 4


def test_a_blue_screen_at_both_ends_does_not_switch_the_mask_off(library, tmp_path):
    def paint(time_s):
        blue = np.full((*SIZE[::-1], 3), (0, 0, 200), np.uint8)
        return operation()(time_s) if 18 <= time_s < 30 else blue

    library.add(write_video(tmp_path / "case.mp4", paint, duration_s=50, fps=1))
    assert library.case("case").picture_area["left"] > 0.15
    clip = library.clip("case", start=20, end=22, output=tmp_path)
    assert clip.masked_share == pytest.approx(0.5, abs=0.03)
    assert clip.boxed_share == 0


def test_nothing_leaves_a_case_that_cannot_be_looked_at(library, tmp_path):
    library.add(path := write_video(tmp_path / "case.mp4", captioned(STEADY), duration_s=1, fps=5))
    path.rename(away := tmp_path / "away")
    assert library.thumbnail("case", 0)
    assert library.thumbnail("case", 0, safe=True) is None
    with pytest.raises(InputError, match="no longer at"):
        library.boxes("case")
    away.rename(path)
    assert library.thumbnail("case", 0, safe=True)


def test_a_case_is_surveyed_once_and_not_by_add_and_no_word_is_kept(library, tmp_path, monkeypatch):
    surveys, survey = [], finding.survey
    monkeypatch.setattr(finding, "survey", lambda *a, **k: surveys.append(1) or survey(*a, **k))
    library.add(write_video(tmp_path / "case.mp4", captioned(STEADY), duration_s=2, fps=5))
    assert not surveys
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(lambda _: Library(library.path).boxes("case"), range(3)))
    assert len(surveys) == 1
    assert not [f for f in library.path.rglob("*") if f.is_file() and b"Jane" in f.read_bytes()]


def test_a_recording_saved_anew_with_a_caption_is_looked_at_again(library, tmp_path):
    def save(*captions):  # without loss, so that a caption changes no other picture
        with av.open(file := tmp_path / "case.mkv", "w") as container:
            stream = container.add_stream("ffv1", rate=10, width=SIZE[0], height=SIZE[1])
            stream.gop_size = 12
            for number in range(30):
                frame = av.VideoFrame.from_ndarray(captioned(*captions)(number / 10), "rgb24")
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
        return [one.status for one in library.add(file)]

    caption = ("Roe 19540211", (120, 130), 22, 1.3, 2.3)  # between the keyframes that are stored
    assert save() == ["added"]
    assert len(shown_times(library.piece("case", 0, 3), place_of(*caption))) == 30
    assert save(caption) == ["relinked"]
    assert not [
        t for t in shown_times(library.piece("case", 0, 3), place_of(*caption)) if 1.2 < t < 2.3
    ]


def test_a_damaged_survey_is_made_again(lettered):
    file = CaseText(lettered.store, lettered.case("Doe")).file
    file.write_bytes(damaged := file.read_bytes()[:-40] + bytes(40))
    assert [(one.mended, "text" in one.problem) for one in lettered.check()] == [(True, True)]
    assert CaseText(lettered.store, lettered.case("Doe")).boxes
    file.write_bytes(damaged)
    assert thumbnail(lettered, "Doe", 1)[place_of(*STEADY)].max() <= BLACK


def test_a_drawn_box_hides_until_it_is_taken_away_and_outlasts_a_new_survey(lettered):
    middle = np.s_[74:106, 162:238]
    box = lettered.draw_box("Doe", (0.5, 0.4, 0.75, 0.6), start=0.5, end="0:01.5")
    CaseText(lettered.store, lettered.case("Doe")).file.unlink()
    hidden = [0, 0.1, 0.2, 0.3, 0.4, 1.5, 1.6]
    assert shown_times(lettered.piece("Doe", 0, 1.7), middle) == hidden
    assert thumbnail(lettered, "Doe", 1)[middle].max() <= BLACK
    lettered.set_box("Doe", box.id, hides=False)
    assert len(shown_times(lettered.piece("Doe", 0, 1.7), middle)) == 17
    lettered.set_box("Doe", box.id, hides=True)
    assert shown_times(lettered.piece("Doe", 0, 1.7), middle) == hidden


@pytest.mark.parametrize("other", ["Roe, R", "CHARLOTTE ROE 1954"])
def test_a_box_that_was_taken_away_does_not_uncover_other_text(library, tmp_path, other):
    label = ("LIGHT SOURCE AT 80", (20, 14), 16, 0, 6)
    name = (other, (20, 14), 16, 6.2, 7.2)
    paint = captioned(label, name, (*label[:3], 7.4, 99))
    library.add(write_video(tmp_path / "case.mp4", paint, duration_s=12, fps=10))
    false = [box for box in library.boxes("case") if box.right > 0.5]
    assert false
    for box in false:
        library.set_box("case", box.id, hides=False)
    assert len(shown_times(library.piece("case", 0, 2), place_of(*label))) == 20
    assert shown_times(library.piece("case", 6.2, 7.2), place_of(*name)) == []
    for box in false:
        library.set_box("case", box.id, hides=True)
    assert shown_times(library.piece("case", 0, 2), place_of(*label)) == []


def test_boxes_follow_their_pictures_through_a_join_a_backup_and_a_split(library, tmp_path):
    def boxes(library, case):
        return [(b.left, b.start_s, b.end_s, b.hides) for b in library.boxes(case, survey=False)]

    paths = [write_video(tmp_path / f"{n}.mp4", captioned(), duration_s=n, fps=2) for n in (2, 3)]
    library.add(paths)
    library.draw_box("2", (0.1, 0, 1, 1))
    library.draw_box("3", (0.2, 0, 1, 1), start=1, end=2)
    library.set_box("3", library.draw_box("3", (0.3, 0, 1, 1), start=2).id, hides=False)
    apart = [boxes(library, case) for case in "23"]
    library.add(paths, case="whole")
    library.backup(tmp_path / "work.zip")
    (restored := Library(tmp_path / "restored")).restore(tmp_path / "work.zip")
    whole = [(0.1, 0, 2, True), (0.2, 3, 4, True), (0.3, 4, 5, False)]
    assert boxes(library, "whole") == boxes(restored, "whole") == whole
    library.split("whole")
    assert [boxes(library, case) for case in "23"] == apart
    with pytest.raises(UsageError, match="would go with it"):
        library.remove("2")


@pytest.mark.parametrize("edges", [(0, 0, 200, 40), (0.5, 0, 0.2, 1), (0, 0, 1), (0, 0, np.nan, 1)])
def test_a_box_that_is_not_in_the_picture_is_refused(lettered, edges):
    with pytest.raises(UsageError, match="each from 0 to 1"):
        lettered.draw_box("Doe", edges)


def test_boxes_from_the_command_line(lettered, trocar):
    def drawn():
        listed = trocar("outside", "boxes", "Doe", "--json").json["boxes"]
        return [box for box in listed if box["kind"] == "drawn"]

    assert trocar("outside", "cover", "Doe", "--box", "0.5, 0.4, 0.75, 0.6").code == 0
    [box] = drawn()
    assert (box["left"], box["start_s"], box["end_s"], box["hides"]) == (0.5, 0, 12, True)
    trocar("outside", "uncover", "Doe", box["id"])
    assert "taken away" in trocar("outside", "boxes", "Doe").out
    trocar("outside", "uncover", "Doe", box["id"], "--undo")
    assert drawn() == [box]
    assert "has no box" in trocar("outside", "uncover", "Doe", "nothing").err
    assert "four numbers" in trocar("outside", "cover", "Doe", "--box", "top left").err
