from types import SimpleNamespace

import numpy as np
import pytest

from trocar.library.deriving import encode_frames
from trocar.store.case_files import CaseFiles

FRAMES = 11


class Counting(SimpleNamespace):
    """An encoder whose features are each frame's one byte."""

    channels = 2

    def stream(self, frames, *, expected):
        for frame in frames:
            self.encoded.append(frame[0])
            yield np.full((1, 3, 3, 2), frame[0], np.float16)


@pytest.fixture
def files(tmp_path):
    files = CaseFiles(tmp_path)
    list(files.write_frames((number, bytes([number])) for number in range(FRAMES)))
    return files


@pytest.mark.parametrize("stored", [1, 4])
def test_thinned_features_are_the_same_whether_or_not_all_frames_were_encoded(files, stored):
    encoder = Counting(id="tuned", encoded=[])
    encode_frames(files, encoder, every=stored)
    encode_frames(files, encoder, every=4)
    assert encoder.encoded == list(range(0, FRAMES, stored))
    rows = files.features(encoder, every=4)
    assert len(rows) == 3
    for some in (slice(None), slice(1, 2), slice(1, 99), slice(None, None, 2), slice(3, 3)):
        assert rows[some][:, 0, 0, 0].tolist() == [0, 4, 8][some]


def test_thinned_features_never_stand_in_for_all_and_go_with_their_encoder(files):
    kept, dropped = Counting(id="kept", encoded=[]), Counting(id="gone", encoded=[])
    for encoder in (kept, dropped):
        encode_frames(files, encoder, every=2)
    files.keep_only(encoders=[kept], models=[])
    assert [files.has_features(each, every=2) for each in (kept, dropped)] == [True, False]
    assert not files.has_features(kept)
