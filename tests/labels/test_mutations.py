"""However a label file is changed, it is read, or refused with a message that names it.

`TROCAR_FUZZ=2000` tries that many changes of each sample, in place of a few.
"""

import json
import os
import re
import zipfile
from contextlib import suppress
from datetime import datetime, time
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.labelled import workbook
from trocar.errors import TrocarError
from trocar.labels import field_table, read_all, to_tracks

RANGES = {"ranges": [{"start": 1, "end": 10}], "timelinelabels": ["a"]}
RESULT = {"type": "timelinelabels", "from_name": "labels", "value": RANGES}
TASK = {"data": {"video": "op.mp4"}, "annotations": [{"completed_by": 7, "result": [RESULT]}]}
CONFIG = '<View><Video name="video" value="$video" frameRate="25"/></View>'
SPAN = {"start_s": 0, "end_s": 1, "label": "a", "source": "model", "confidence": 0.5}
STEP = {"start": 0, "end": 1500, "label_name": "a"}
DOCUMENTS = {
    "studio.json": [TASK],
    "studio-min.json": [{"video": "/data/upload/0a1b2c3d-op.mp4", "labels": [RANGES]}],
    "webhook.json": {
        "task": {"data": TASK["data"]},
        "annotation": TASK["annotations"][0],
        "project": {"label_config": CONFIG},
    },
    "op.mp4.json": {"phases": [STEP], "steps": [STEP], "out_of_body": [STEP]},
    "records.json": [{"video": "op", "segment": [0, 1.5], "labels": ["a"]}],
    "op.json": {"case": "op", "track": "phase", "annotator": "AB", "spans": [SPAN]},
}
SAMPLES = {
    "video01-phase.txt": "Frame\tPhase\n0\ta\n25\ta\n50\tb\n75\tb\n200\tb\n",
    "video02-phase.txt": "0 0\n25 0\n50 1\n",
    "video01-tool.txt": "Frame\tHook\tSpecimen bag\n0\t1\t0\n25\t1\t1\n50\t0\t1\n",
    "Suturing_B001.txt": "30 59 G1 \n60 89 G1 \n",
    "op.anvil": """<?xml version="1.0" encoding="UTF-8"?><annotation><head><video src="op.mp4"/>
        <info key="coder">AB</info></head><body><track name="steps" type="primary">
        <el index="0" start="1" end="2.5"><attribute>cut</attribute></el></track></body>
        </annotation>""",
    "op.vtt": "WEBVTT\n\nNOTE hi\n\nx\n00:01.000 --> 00:00:02.500 line:0\n<i>a</i> &amp; &#65;\n",
    "op.srt": "1\n00:00:01,000 --> 00:00:02,500\na\n",
    "ffmpeg.txt": ";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1000\nSTART=0\nEND=1500\ntitle=a\n",
    "ogm.txt": "CHAPTER01=00:00:00.000\nCHAPTER01NAME=a\n",
    "op.csv": "case,label,start,end,source,confidence\nx,a,0,1:30,model,0.5\n,b,1m30s,95.5,,\n",
    "marks.tsv": "Phase\tStart (min)\tDuration\tRater\na\t0\t0,5\tAB\nb\t1\t\tAB\n",
    "wide.csv": "case,a,b\nx,0:00-0:10,0:10-0:30\n",
    "parts.csv": "label,start_min,start_sec\na,0,5\n",
    "stills.csv": "image,label\n" + "".join(f"x/{n}.jpg,{'ab'[n // 6]}\n" for n in range(12)),
    "lone.txt": "a\n" * 8 + "b\n" * 4,
    "frames.csv": "label;start_frame\n" + "".join(f"{'ab'[n // 6]};{n}\n" for n in range(12)),
    "annotations.csv": "VideoID;FrameNo;Phase\n269;68;1\n269;1043;2\n",
    "phases.csv": "Phase;Meaning\n1;Incision\n2;Rhexis\n",
    "videos.csv": "VideoID;Frames;FPS;Surgeon;Experience\n269;2000;25;1;2\n",
    **{name: json.dumps(document) for name, document in DOCUMENTS.items()},
}
IN_SECONDS = ("op.csv", "marks.tsv", "wide.csv")  # such tables refuse a frame rate
ROWS = [
    ["case", "label", "start", "end", "date"],
    ["x", "a", 0, time(0, 1, 30), datetime(2024, 5, 1)],
    ["x", "b", 90.5, 99, "=C3+1"],
]
ODD_VALUES = [
    *["", "0", "-1", "0.0", "1e308", "1e999", "1e-320", "nan", "inf", "1,250", "9:99", "1:2:3:4"],
    *["9" * 19, "9" * 308, "9" * 400, "9" * 5000, "²", "٣", "½", "é", "\0", "\r", "\n", "\t"],
    *["null", "true", "[]", "{}", "[[1]]", '"', '""', '"a"', '"\\ud800"', '"//["', ",", ";", "<"],
    *["&#0;", "end", "total", "label", "Shift_JIS", "utf-16", "hex", "idna", "unicode_escape"],
]
# A quoted text, a word or number, or one other byte.
TOKEN = re.compile(rb'"[^"\n]*"|[\w.:]+(?<!:)|.', re.DOTALL)

fuzzed = settings(max_examples=int(os.environ.get("TROCAR_FUZZ", "25")))
rates = st.sampled_from([None, 25])
odd_bytes = st.sampled_from([value.encode() for value in ODD_VALUES]) | st.binary(max_size=3)


@st.composite
def mutations(draw, content):
    tokens = TOKEN.findall(content)
    places = st.sampled_from(range(len(tokens)))
    for _ in range(draw(st.integers(1, 3))):
        at = draw(places)
        new = draw(odd_bytes | st.sampled_from(tuple(tokens)))
        tokens[at] = draw(st.sampled_from([new, new, b'"%s"' % new, tokens[at] + new]))
    return b"".join(tokens)


def with_one_odd_value(value):
    """Every JSON document that differs from this one in one place."""
    yield from [None, True, -1, 0, 1e308, 10**400, "", "a", "\ud800", "//[", [], [[]], [1], {}]
    if isinstance(value, dict):
        for key in value:
            yield {other: one for other, one in value.items() if other != key}
            yield from ({**value, key: odd} for odd in with_one_odd_value(value[key]))
    elif isinstance(value, list):
        yield from ([odd] for odd in with_one_odd_value(value[0]))


def check(file, *, fps):
    reading = read_all([file], fps=fps)
    for annotation in reading.annotations:
        try:
            for timeline in to_tracks(annotation, duration_s=100).values():
                assert all(0 <= span.start_s < span.end_s <= 100 for span in timeline)
        except TrocarError as error:
            reading.failures.append(str(error))
    assert reading.annotations or reading.failures
    assert all(str(file.parent) in failure for failure in reading.failures)
    return reading


def write_sample(folder, name):
    is_cataract = name in (tables := ("annotations.csv", "phases.csv", "videos.csv"))
    (folder := folder / f"mutated-{name}").mkdir(exist_ok=True)
    for each in tables if is_cataract else [name]:
        (folder / each).write_text(SAMPLES[each], encoding="utf-8")
    return folder / name


@pytest.mark.parametrize("name", SAMPLES)
def test_the_samples_themselves_are_read(tmp_path, name):
    assert (
        check(write_sample(tmp_path, name), fps=None if name in IN_SECONDS else 25).failures == []
    )


@pytest.mark.parametrize("name", SAMPLES)
@fuzzed
@given(st.data(), rates)
def test_a_changed_text_file(tmp_path_factory, name, data, fps):
    file = write_sample(tmp_path_factory.getbasetemp(), name)
    file.write_bytes(data.draw(mutations(file.read_bytes())))
    check(file, fps=fps)
    with suppress(TrocarError):
        field_table.read(file)


@pytest.mark.parametrize("name", SAMPLES)
def test_each_number_in_turn_out_of_range(tmp_path, name):
    file, text = write_sample(tmp_path, name), SAMPLES[name]
    for number, odd in product(re.finditer(r"\d+", text), ["-1", "9" * 308, "9" * 400]):
        file.write_text(text[: number.start()] + odd + text[number.end() :], encoding="utf-8")
        check(file, fps=None if name in IN_SECONDS else 25)


@pytest.mark.parametrize("name", DOCUMENTS)
def test_json_with_a_value_of_another_kind(tmp_path, name):
    for document in with_one_odd_value(DOCUMENTS[name]):
        (file := tmp_path / name).write_text(json.dumps(document), encoding="utf-8")
        check(file, fps=None if name == "webhook.json" else 25)


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    file = workbook(tmp_path_factory.mktemp("workbook") / "op.xlsx", ROWS)
    assert check(file, fps=None).failures == []
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@fuzzed
@given(st.data(), st.sampled_from(["xl/worksheets/sheet1.xml", "xl/styles.xml", "xl/workbook.xml"]))
def test_a_changed_workbook(tmp_path_factory, parts, data, part):
    with zipfile.ZipFile(file := tmp_path_factory.getbasetemp() / "mutated.xlsx", "w") as archive:
        for name, xml in parts.items():
            archive.writestr(name, data.draw(mutations(xml)) if name == part else xml)
    check(file, fps=None)
