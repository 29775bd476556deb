import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.labelled import rows_of, saved
from trocar.cli.advice import advised
from trocar.errors import InputError
from trocar.labels import read_all, read_timeline, to_tracks
from trocar.workflows import CHOLEC80_PHASES

ANVIL = """<annotation><head><video src="op.mp4"/><info key="coder">AB</info></head><body>
<track name="steps" type="primary"><el index="0" start="1" end="2.5"><attribute name="step">cut
</attribute></el></track><track name="Smoke" type="primary"><el index="0" start="2" end="3"/>
</track></body></annotation>"""
RANGES = {"ranges": [{"start": 1, "end": 10}], "timelinelabels": ["a"]}
RESULT = [{"type": "timelinelabels", "from_name": "labels", "value": RANGES}]
SAMPLES = {
    "video01-phase.txt": "Frame\tPhase\n0\ta\n25\ta\n50\tb\n75\tb\n200\tb\n",
    "video01-tool.txt": "Frame\tHook\tSpecimen bag\n0\t1\t0\n25\t1\t1\n50\t0\t1\n",
    "Suturing_B001.txt": "30 59 G1 \n60 89 G1 \n",
    "op.anvil": ANVIL,
    "op.vtt": "WEBVTT\n\nNOTE hello\n\nx\n00:01.000 --> 00:00:02.500 line:0\n<i>a</i> &amp;\nb\n",
    "op.mp4.json": json.dumps({"phases": [{"start": 0, "end": 1500, "label_name": "a"}]}),
    "op.json": json.dumps({"spans": [{"start_s": 0, "end_s": 1, "label": "a"}]}),
    "op.csv": "label,start,end\na,0,1:30\n",
}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("video01-phase.txt", [(0, 2, "a"), (2, 4, "b"), (8, 9, "b")]),
        ("video01-tool.txt", [(0, 2, "Hook"), (1, 3, "Specimen bag")]),
        ("Suturing_B001.txt", [(1, 2, "G1"), (2, 3, "G1")]),
        ("op.anvil", [(1, 2.5, "cut")]),
        ("op.vtt", [(1, 2.5, "a & b")]),
        ("op.mp4.json", [(0, 1.5, "a")]),
        ("op.json", [(0, 1, "a")]),
    ],
)
def test_each_format_is_told_and_read(tmp_path, name, expected):
    assert rows_of(read_timeline(saved(tmp_path / name, SAMPLES[name]))) == expected


def test_numbered_phases_are_named_only_in_a_benchmarks_files(tmp_path):
    def labels(name, text):
        return read_timeline(saved(tmp_path / name, text)).labels

    assert labels("video01-phase.txt", "0 0\n25 6\n") == (CHOLEC80_PHASES[0], CHOLEC80_PHASES[6])
    assert labels("workflow_video_01.txt", "0 0\n25 1\n") == ("TrocarPlacement", "Preparation")
    assert labels("video02-phase.txt", "0 1\n25 7\n") == ("1", "7")
    assert labels("cataract.txt", "0 0\n25 1\n") == ("0", "1")


@given(
    st.lists(
        st.tuples(st.sampled_from([1, 1, 1, 5]), st.sampled_from(["a", "a", "b c"])), max_size=20
    ),
    st.sampled_from(["\t", "  "]),
    st.sampled_from(["\n", " \n", "\n\n", "\n "]),
)
def test_each_frame_of_a_phase_file_keeps_its_label(tmp_path_factory, steps, gap, ending):
    steps = [(0, "a")] + [(1, "a")] * 25 + steps
    phases = dict(zip(np.cumsum([step for step, _ in steps]), [s[1] for s in steps], strict=True))
    text = "".join(f"{frame}{gap}{label}{ending}" for frame, label in phases.items())
    found = read_timeline(saved(tmp_path_factory.getbasetemp() / "frames.txt", text), fps=1)
    assert {t: found.label_at(t) for t in range(200) if found.label_at(t)} == phases
    assert found == found.joined()


@pytest.mark.parametrize(
    ("name", "rows", "cause"),
    [
        ("op.txt", (f"{n} {n % 2}" for n in range(100_005)), "change 100,000 times at most"),
        ("op.txt", (f"{n} {n} G1" for n in range(100_001)), "at most 100,000 spans"),
        ("op.csv", [""] * 2_500_002, "at most 2,500,000 rows"),
    ],
)
def test_a_file_past_a_limit_is_refused(tmp_path, name, rows, cause):
    assert cause in read_all([saved(tmp_path / name, "\n".join(rows))]).failures[0]


def test_one_tool_is_no_phase_and_letter_case_ends_none(tmp_path):
    (tool,) = read_all([saved(tmp_path / "a.txt", "Frame\tHook\n0\t1\n25\t0\n")]).annotations
    assert rows_of(to_tracks(tool)["tools"]) == [(0, 1, "Hook")]
    assert rows_of(read_timeline(saved(tmp_path / "b.txt", "0 Cut\n25 CUT\n"))) == [(0, 2, "Cut")]


def test_frames_out_of_order_are_refused(tmp_path):
    with pytest.raises(InputError, match="row 4: frame 25 follows frame 25"):
        read_timeline(saved(tmp_path / "op.txt", "Frame\tPhase\n0\ta\n25\ta\n25\tb\n"))


@pytest.mark.parametrize(
    "task",
    [
        {"video": "/data/upload/3/0a1b2c3d-op%201.mp4", "annotator": 7, "labels": [RANGES]},
        {
            "data": {"video": "https://example.org/op%201.mp4?signature=x"},
            "annotations": [
                {"completed_by": 7, "result": RESULT},
                {"completed_by": 8, "result": RESULT, "was_cancelled": True},
            ],
        },
    ],
)
def test_label_studio_exports_need_their_rate(tmp_path, task):
    file = saved(tmp_path / "project.json", json.dumps([task]))
    assert "--fps" in advised(read_all([file]).failures[0])
    (found,) = read_all([file], fps=20).annotations
    assert (found.case.rpartition("/")[2], found.annotator) == ("op 1.mp4", "7")
    assert rows_of(to_tracks(found)["phase"]) == [(0, 0.5, "a")]


def test_cataract_101_is_read_once_from_any_of_its_tables(tmp_path):
    saved(tmp_path / "annotations.csv", "VideoID;FrameNo;Phase\n9;25;1\n9;50;2\n9;75;2\n")
    saved(tmp_path / "videos.csv", "VideoID;Frames;FPS;Surgeon;Experience\n9;100;25;4;1\n")
    names = saved(tmp_path / "phases.csv", "Phase;Meaning\n1;Incision\n2;Rhexis\n")
    assert rows_of(read_timeline(names)) == [(1, 2, "Incision"), (2, 3, "Rhexis"), (3, 4, "Rhexis")]
    (found,) = read_all([tmp_path]).annotations
    assert (found.case, found.fields) == ("case_9", {"surgeon": "4", "experience": "1"})


def test_a_folders_other_files_are_passed_over(tmp_path):
    notes = saved(tmp_path / "README.txt", "Labels of 2026")
    for name in ("op.csv", "._op.csv", "~$op.xlsx"):
        saved(tmp_path / name, SAMPLES["op.csv"])
    reading = read_all([tmp_path])
    assert (len(reading.files), reading.passed_over, reading.failures) == (1, [notes], [])
    assert read_all([notes, tmp_path / "missing.csv"]).failures[1].endswith("no such file")


@pytest.mark.parametrize("video", [f"video0{number}" for number in range(1, 6)])
def test_cholec80_agrees_with_the_arrays_at_every_second(real_data, video):
    arrays = np.load(real_data / "cholec80/all80_tools_and_phases.npz")
    seconds = np.arange(len(arrays[f"{video}_phase"]))
    phases = read_timeline(real_data / f"cholec80/phase_annotations/{video}-phase.txt")
    tool_file = real_data / f"cholec80/tool_annotations/{video}-tool.txt"
    tools, names = read_timeline(tool_file), tool_file.read_text().split()[1:8]

    assert np.array_equal(phases.sample(seconds, labels=CHOLEC80_PHASES), arrays[f"{video}_phase"])
    present = [tools.sample(seconds, labels=[name]) == 0 for name in names]
    assert np.array_equal(np.transpose(present), arrays[f"{video}_tools"])


def test_a_prediction_as_numpy_saves_it(tmp_path):
    np.savetxt(file := tmp_path / "model.txt", [(0, 0), (25, 0), (50, 3)])
    assert rows_of(read_timeline(file)) == [(0, 2, "0"), (2, 3, "3")]


@pytest.mark.parametrize(
    "text",
    [
        "Frame,Grasper,Hook\n0,1,0\n25,1,1\n",
        "frame;Grasper;Hook\r\n0;1;0\r\n25;1;1\r\n;;\r\n",
        '"Frame"\t"Grasper"\t"Hook"\n"0"\t"1"\t"0"\n"25"\t"1"\t"1"\n',
        "Tools of video 1,,\n,,\nFrame,Grasper,Hook\n0,1,0\n25,1,1\n",
    ],
)
def test_a_tool_file_saved_by_a_spreadsheet_reads_the_same(tmp_path, text):
    tools = read_timeline(saved(tmp_path / "video01-tool.csv", text))
    assert rows_of(tools) == [(0, 2, "Grasper"), (1, 2, "Hook")]
