"""The rules are tested on drawn pictures with made-up features, and the encoder on real ones."""

from itertools import islice

import av
import numpy as np
import pytest

from tests.footage import write_video
from tests.theatre import bag, blanket, cues_of, room, skin, surface, tissue
from trocar import Library
from trocar.library.privacy.hiding import privacy_of
from trocar.library.privacy.out_of_body import evidence, survey
from trocar.privacy.cues import FAMILIAR, FLESH, MINIATURE_SIZE, PALETTE, VOTED
from trocar.privacy.detector import Detector
from trocar.privacy.exemplars import Exemplars
from trocar.privacy.second_vote import ChangeDetector, unit, usual_views, with_vote

CHANNELS = 960


def voted(picture, *, flesh, familiar=0):
    cues = cues_of(picture)
    cues[:, [VOTED, FLESH, FAMILIAR]] = 1, flesh, familiar
    return cues


def with_patch(picture, patch, *, rows=60):
    picture = picture.copy()
    picture[:rows] = np.broadcast_to(patch, picture.shape)[:rows]
    return picture


grey = surface((60, 60, 60), (200, 200, 200))(0)
bluish = surface((55, 60, 65), (185, 200, 215))(0)
eye = with_patch(skin(0), tissue(0), rows=20)


@pytest.mark.parametrize(
    ("picture", "flesh", "familiar", "is_hidden"),
    [
        pytest.param(tissue(0), 2, 0.9, False, id="tissue"),
        pytest.param(tissue(0), 2, 0, False, id="tissue with nothing to compare it with"),
        pytest.param(tissue(0), -1, 0.9, True, id="people in the colours of tissue"),
        pytest.param(tissue(0), 1, 0.3, True, id="a warm room unlike the operation"),
        pytest.param(eye, 1, 0.95, False, id="an eye like the rest of its operation"),
        pytest.param(eye, 1, 0.6, True, id="the same colours in another operation"),
        pytest.param(room(0), 1, 0.95, True, id="drapes with no trace of tissue"),
        pytest.param(with_patch(bag(0), tissue(0), rows=30), 1, 0.68, False, id="a bag"),
        pytest.param(with_patch(grey, (20, 230, 50)), 0, 0.4, False, id="dye on grey"),
        pytest.param(with_patch(bluish, (20, 230, 50)), 0, 0.4, False, id="dye on bluish grey"),
        pytest.param(
            with_patch(eye[::-1], (0, 255, 0), rows=20), 0, 0.6, False, id="dye on pale tissue"
        ),
        pytest.param(with_patch(eye[::-1], (0, 255, 0), rows=20), 0, 0.4, True, id="a green lamp"),
        pytest.param(with_patch(room(0), (20, 230, 50)), 1, 0.4, True, id="green in a room"),
        pytest.param(with_patch(grey, (30, 150, 130)), 1, 0.4, True, id="a green drape"),
        pytest.param(grey, 1, 0.4, False, id="tissue before the dye"),
        pytest.param(grey, -0.2, 0.4, True, id="a grey room"),
    ],
)
def test_the_two_votes_together(picture, flesh, familiar, is_hidden):
    assert Detector().looks_outside(voted(picture, flesh=flesh, familiar=familiar)) == [is_hidden]


def test_no_exemplar_shows_people():
    cues = voted(blanket(0), flesh=-1)
    assert Detector(Exemplars([[0, *cues[0, PALETTE]]])).looks_outside(cues).all()


def test_a_stray_picture_does_not_vouch_for_itself():
    cues = cues_of(*[tissue(0)] * 12)
    fleshy = unit(with_vote(cues[[0] * CHANNELS], np.eye(CHANNELS, dtype=np.float32))[:, FLESH])
    scenes = unit(np.random.default_rng(0).normal(size=(2, CHANNELS)).astype(np.float32))
    vectors = unit(scenes + 0.2 * fleshy)[[0] * 11 + [1]]
    judged = Detector().looks_outside(with_vote(cues, vectors, usual_views(cues, vectors)))
    assert judged.tolist() == [False] * 11 + [True]


def test_the_network_sees_each_new_picture_and_no_repeat():
    pictures = [tissue(0), tissue(0), tissue(0)[::-1], room(0), room(0)]
    changes = ChangeDetector()
    assert [
        changes.is_new(picture[:MINIATURE_SIZE, :MINIATURE_SIZE], cues)
        for picture, cues in zip(pictures, cues_of(*pictures), strict=True)
    ] == [True, False, True, True, False]


def test_a_real_theatre_under_warm_light_is_hidden(real_data, tmp_path):
    with av.open(real_data / "cholec80/videos/video03.mp4") as video:
        frames = [f.to_ndarray(format="rgb24") for f in islice(video.decode(video=0), 250)]
    theatre = (frames[245] * (1.25, 0.85, 0.7)).clip(0, 255).astype(np.uint8)

    def paint(time_s):
        return theatre if 10 <= time_s < 12 or 20.3 < time_s < 20.7 else frames[100 + int(time_s)]

    library = Library(tmp_path / "library")
    library.add(write_video(tmp_path / "case.mp4", paint, duration_s=30, fps=5))
    assert [library.privacy("case").hides(t) for t in (3, 11, 27)] == [False, True, False]
    blackouts = library.clip("case", output=tmp_path / "clip.mp4").hidden
    assert any(one.start_s <= 20.4 and one.end_s >= 20.8 for one in blackouts)

    # Training drops the stock features, and the vote stays as it was.
    store, files = library.store, library.store.files(library.case("case"))
    before = evidence(store, files)["cues"]
    assert not Detector().looks_outside(cues_of(theatre[25:-25, 25:-25])).any()
    files.features_file(store.encoders.stock).unlink()
    files.cues_file.unlink()
    np.testing.assert_allclose(evidence(store, files, is_final=True)["cues"], before, atol=1e-3)


def test_a_trained_library_votes_on_first_need(real_data, tmp_path):
    with av.open(real_data / "cholec80/videos/video03.mp4") as video:
        frames = [f.to_ndarray(format="rgb24") for f in islice(video.decode(video=0), 250)]
    frames[110] = (frames[245] * (1.25, 0.85, 0.7)).clip(0, 255).astype(np.uint8)
    library = Library(tmp_path / "library")
    paint = lambda time_s: frames[100 + int(time_s)][25:-25, 25:-25]  # noqa: E731
    library.add(write_video(tmp_path / "case.mp4", paint, duration_s=30, fps=1))
    store, case = library.store, library.case("case")
    files = store.files(case)
    files.features_file(store.encoders.stock).unlink()  # as training does
    for is_shown in (
        lambda: library.thumbnail("case", 10),
        lambda: library.thumbnail("case", 10, safe=True),
        lambda: any(
            hit.start_s < 11 and hit.end_s > 10
            for hit in library.search("case", start=10, end=11, same_case=True, top=1)
        ),
        lambda: not library.privacy("case").hides(10),
    ):
        files.cues_file.unlink()
        survey(store, case)
        assert library.thumbnail("case", 25)
        assert privacy_of(store, case).is_provisional
        assert not privacy_of(store, case).hides(10)
        assert not is_shown()
        assert not privacy_of(store, case).is_provisional
