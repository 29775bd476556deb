"""One measure of progress for a whole training."""

import pytest

from trocar.library.modelling.time_left import APPLYING, WholeProgress

USUAL_S = {"phases": 150, "search": 30, APPLYING: 20}


def run(store, *, slowness, stages):
    """For each report, the share and the time left that it gave, and the true time left."""
    now, told = [0.0], []
    whole = WholeProgress(
        store,
        USUAL_S,
        lambda stage, *_: told.append((stage.share_done, stage.left_s, 200 * slowness - now[0])),
        kind="test",
        first_pace=lambda store: 1,
        clock=lambda: now[0],
    )
    for step, usual_s in USUAL_S.items():
        whole.begin(step)
        count = 1 if step == APPLYING else stages
        for tick in range(20 * count):
            whole(f"{step} {tick // 20}", tick % 20, 20)
            now[0] += slowness * usual_s / 20 / count
    whole.finish()
    return told


@pytest.mark.parametrize(("slowness", "stages"), [(0.2, 3), (1, 12), (4, 1), (4, 12)])
def test_the_share_only_grows_and_a_second_run_knows_its_time(library, slowness, stages):
    shares = [share for share, *_ in run(library.store, slowness=slowness, stages=stages)]
    assert shares == sorted(shares)
    assert shares[0] == 0
    assert shares[len(shares) // 4] < 0.9  # it does not rush to the end, and wait there
    assert 0.8 < shares[-1] < 1
    for _, left_s, true_s in run(library.store, slowness=slowness, stages=stages):
        assert left_s == pytest.approx(true_s, abs=0.15 * 200 * slowness)
