import pytest

from tests.labelled import saved
from trocar.workflows import CHOLEC80_PHASES

TRUTH, LATE = [0] * 40 + [1] * 60, [0] * 55 + [1] * 45


def phase_file(path, seconds, *, step=25, fps=25, named=False):
    rows = (
        f"{frame}\t{CHOLEC80_PHASES[seconds[frame // fps]] if named else seconds[frame // fps]}\n"
        for frame in range(0, len(seconds) * fps, step)
    )
    return saved(path, "Frame\tPhase\n" * named + "".join(rows))


@pytest.mark.parametrize(("protocol", "accuracy"), [("strict", 85), ("relaxed", 95)])
def test_the_rate_of_a_prediction_does_not_change_its_score(trocar, tmp_path, protocol, accuracy):
    truth = phase_file(tmp_path / "truth.txt", TRUTH, step=1, named=True)
    at_1_hz, at_25_hz = (
        trocar(
            "score",
            truth,
            phase_file(tmp_path / "model.txt", LATE, step=step),
            "--protocol",
            protocol,
            "--json",
        ).json
        for step in (25, 1)
    )
    assert at_1_hz == at_25_hz
    assert (at_1_hz["protocol"], at_1_hz["accuracy"]) == (protocol, accuracy)


def test_a_prediction_that_counts_seconds_is_not_scored_as_frames(trocar, tmp_path):
    files = (
        phase_file(tmp_path / "a.txt", TRUTH),
        phase_file(tmp_path / "b.txt", LATE, step=1, fps=1),
    )
    refused = trocar("score", *files)
    assert (refused.code, "--predicted-fps" in refused.err) == (1, True)
    assert trocar("score", *files, "--predicted-fps", 1, "--json").json["accuracy"] == 85


def test_folders_are_paired_by_name_and_a_missing_prediction_is_told(trocar, tmp_path):
    for name in ("video01", "video02", "video03"):
        phase_file(tmp_path / f"truth/{name}-phase.txt", TRUTH)
    for name in ("video01", "video02"):
        phase_file(tmp_path / f"late/{name}_pred.txt", LATE)
        phase_file(tmp_path / f"right/{name}.txt", TRUTH)

    ran = trocar(
        "score",
        tmp_path / "truth",
        tmp_path / "late",
        "--baseline",
        tmp_path / "right",
        "--details",
    )

    assert (ran.code, "video03" in ran.err) == (1, True)
    assert ran.out.startswith("Strict protocol, 2 operations")
    assert "-15.00 to -15.00" in ran.out


def test_tables_with_starts_alone_and_other_spellings(trocar, tmp_path):
    truth = saved(tmp_path / "a.csv", "label,start\nOpen up,0\nCut,40")
    predicted = saved(tmp_path / "b.csv", "label,start,end\nopenup,0,50\nCUT,50,100")
    assert trocar("score", truth, predicted, "--json").json["accuracy"] == 90
    assert "are numbers" in trocar("score", truth, phase_file(tmp_path / "c.txt", LATE)).err


@pytest.mark.parametrize(
    ("protocol", "published"),
    [
        ("strict", [86.94, 84.10, 83.85, 71.79]),
        ("relaxed", [88.54, 89.41, 89.23, 78.16]),
        ("official", [88.08, 88.15, 87.97, 76.53]),
    ],
)
def test_the_cholec80_test_set(trocar, real_data, protocol, published):
    folder = real_data / "scoring/cholec80"
    ran = trocar("score", folder / "truth", folder / "predicted", "--protocol", protocol, "--json")
    found = [ran.json[name] for name in ("accuracy", "precision", "recall", "jaccard")]
    assert found == pytest.approx(published, abs=0.05)


def test_three_peoples_agreement(trocar, real_data):
    result = trocar("score", real_data / "label-formats/anvil", "--json").json
    first, *_ = pairs = list(result["agreement"])
    assert [pair.partition(": ")[2] for pair in pairs] == ["OM / DAH", "OM / tmw", "DAH / tmw"]
    # The first labelled 3080 s and the second 3373 s, of which 3076 s alike.
    assert result["operations"][first]["accuracy"] == pytest.approx(100 * 3076 / 3080)
    assert result["agreement"][first] == pytest.approx(100 * 3076 / (3080 + 3373 - 3076))


def test_a_short_table_of_samples_is_explained(trocar, tmp_path):
    rows = "".join(f"{second},Preparation\n" for second in range(20))
    short = saved(tmp_path / "b.csv", f"time,phase\n{rows}")
    ran = trocar("score", phase_file(tmp_path / "a.txt", TRUTH), short)
    assert (ran.code, "it ends at 0:20" in ran.err) == (1, True)


def test_a_baseline_needs_a_prediction_and_all_its_cases(trocar, tmp_path):
    for folder, count in (("truth", 3), ("ours", 2), ("theirs", 1)):
        for number in range(count):
            phase_file(tmp_path / f"{folder}/video{number}.txt", TRUTH)
    truth, ours, theirs = (tmp_path / name for name in ("truth", "ours", "theirs"))
    assert trocar("score", truth, "--baseline", ours).code == 2
    assert "lacks video1" in trocar("score", truth, ours, "--baseline", theirs).err
    assert "+0.00 to +0.00" in trocar("score", truth, ours, "--baseline", truth).out
