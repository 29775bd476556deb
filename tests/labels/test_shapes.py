"""Tables and records of other shapes than a row for each label."""

import json

import pytest

from tests.labelled import catalogue, rows_of, saved
from trocar.errors import code_of

USUAL = [(10, 30, "Access"), (30, 70, "Dissection"), (80, 110, "Closure")]
UNENDED = [(10, 30, "Access"), (30, 80, "Dissection"), (80, 120, "Closure")]
WHOLE = [(0, 30, "Access"), (30, 70, "Dissection"), (70, 120, "Closure")]
RECORDS = [{"start": a, "end": b, "label": name} for a, b, name in USUAL]
FRAMES = {"unit": "frames", "fps": 25}


def lines(header, row):
    """`a` and `b` are a span's edges in seconds, `A` and `B` on a clock, `f` and `g` in frames."""
    return header + "".join(
        row.format(a=a, b=b, A=clock(a), B=clock(b), f=a * 25, g=b * 25 - 1, name=name) + "\n"
        for a, b, name in USUAL
    )


def clock(seconds):
    return f"{seconds // 60:02}:{seconds % 60:02}"


def samples(header, row, *, fps=1, spans=WHOLE):
    frames = ((n, name) for a, b, name in spans for n in range(a * fps, b * fps))
    return header + "".join(row.format(*frame) + "\n" for frame in frames)


PLAIN = {
    "range.csv": (lines("Time,Phase\n", "{A}-{B},{name}"), USUAL),
    "dash.csv": (lines("Phase;Interval\n", "{name};{A} \u2013 {B}"), USUAL),
    "pair.csv": (lines("label,segment\n", '{name},"[{a}.0, {b}.0]"'), USUAL),
    "to.txt": (lines("", "{A} to {B} {name}"), USUAL),
    "arrow.txt": (lines("", "{A} --> {B}: {name}"), USUAL),
    "brackets.txt": (lines("", "{name} ({A} - {B})"), USUAL),
    "stamps.txt": (lines("", "[{A}] {name}"), UNENDED),
    "ports.txt": ("0:10: ports 2-3\n", [(10, 120, "ports 2-3")]),
    "each frame.txt": (samples("", "{1}", fps=25), WHOLE),
    "each second.csv": (
        samples("phase\n", "{1}").replace("Dissection", ""),
        [WHOLE[0], WHOLE[2]],
    ),
    "stills.csv": (samples("image,phase\n", "01/frame_{0:06}.jpg,{1}"), WHOLE),
    "index.csv": (
        ",Access,Dissection,Closure\n"
        + "".join(f"{n},{n < 30:d},{30 <= n < 70:d},{n >= 70:d}\n" for n in range(120)),
        WHOLE,
    ),
    "wide.csv": (
        "case,Access start,Access end,Unused start,Unused end,Dissection Start Time,"
        "Dissection End Time,Closure_start,Closure_end\n01,0:10,0:30,,,0:30,1:10,1:20,1:50\n",
        USUAL,
    ),
    "wide ranges.csv": ("video,Access,Dissection,Closure\n01,10-30,30-70,80-110\n", USUAL),
    "nested clip.csv": (
        "case,label,clip_start,clip_end,start,end\n01,Access,5,50,10,30\n",
        USUAL[:1],
    ),
    "minutes.csv": (
        "phase,initial_minute,initial_second,final_minute,final_second\nDissection,0,30,1,10\n",
        USUAL[1:2],
    ),
    "observer.csv": (
        lines(
            "Time,Duration,Behavior,Event_Type\n",
            "{a},5,{name},State start\n{b},0,{name},State stop",
        ),
        USUAL,
    ),
    "german.csv": (lines("time,phase\n", "{a},{name} Beginn\n{b},{name} Ende"), USUAL),
    "camel.csv": (lines("time,phase\n", "{a},{name}Start\n{b},{name}End"), USUAL),
    "broadcast.csv": (lines("Name,In,Out\n", "{name},10:{A}:00,10:{B}:00"), USUAL),
    "millis.csv": ("Name,Start,End\na,00:00:10:020,00:00:30:500\n", [(10.02, 30.5, "a")]),
    "primes.csv": (
        "phase,start,end\na,0'10\",1'10''\nb,0 days 00:01:10,end\n",
        [(10, 70, "a"), (70, 120, "b")],
    ),
    "records.json": (json.dumps(RECORDS), USUAL),
    "records.jsonl": ("\n".join(map(json.dumps, RECORDS)), USUAL),
}
BY_VIDEO = {
    "01": {"duration": 120, "annotations": [{"segment": s[:2], "label": s[2]} for s in USUAL]},
    "02": {"duration": 60, "annotations": [{"segment": [0, 5], "label": "Access"}]},
}
AS_COLUMNS = {
    "01": {"segments": [s[:2] for s in USUAL], "labels": [s[2] for s in USUAL]},
    "02": {"segments": [[0, 5]], "labels": ["Access"]},
}
TWO_SETS = lines("Fall,phase,start,end\n", "01,{name},{a},{b}") + "02,Access,0,9\n"
# Each with its answer; None accepts the columns that the question proposes.
ASKED = {
    "frames.labels": (lines("", "{f}-{g} {name}"), None, FRAMES, USUAL),
    "spaced.txt": (lines("", "01.mp4  {name}  {f}  {g}  -1  -1"), None, FRAMES, USUAL),
    "last frames.csv": (
        "case,label,start,end\n01,A,0,249\n02,A,249,499\n",
        None,
        FRAMES,
        [(0, 10, "A")],
    ),
    "ampersands.txt": (lines("", "{name}&01&good&{a}&{b}"), None, {}, USUAL),
    "numbered.txt": (lines("", "01 {name} {a} {b}"), None, {}, USUAL),
    "lengths first.csv": (lines("", "01.mp4,3000,{a},{b},{name}"), None, {}, USUAL),
    "twice.txt": (lines("", "Tier\t00:{A}.000\t{a}.0\t00:{B}.000\t{b}.0\t{name}"), None, {}, USUAL),
    "levels.txt": (samples("", "{0}\t{1}\tIdle", fps=25), None, {}, WHOLE),
    "by video.json": (json.dumps({"version": 1, "database": BY_VIDEO}), None, {}, USUAL),
    "columns.json": (json.dumps(AS_COLUMNS), None, {}, USUAL),
    "by label.json": (json.dumps({name: [a, b] for a, b, name in USUAL}), None, {}, USUAL),
    "phases.json": (json.dumps({"video": "01.mp4", "phases": RECORDS}), None, {}, USUAL),
    "outer length.json": (
        json.dumps({"duration": 5, "marks": [{"time": s[0], "label": s[2]} for s in USUAL]}),
        *(None, {}, UNENDED),
    ),
    "instances.xml": (
        lines("<file>", "<one><start>{a}</start><end>{b}</end><code>{name}</code></one>")
        + "</file>",
        *("start,end,label", {}, USUAL),
    ),
    "starts.csv": (
        "case,Access,Dissection,Closure\n01,0:10,0:30,1:20\n",
        "case,label,start",
        {},
        UNENDED,
    ),
    "on off.csv": (
        lines("time,label,on\n", "{a},{name},1\n{b},{name},0"),
        "start,label,status",
        {},
        USUAL,
    ),
    "some ends.csv": (
        "label,start,Ende\nAccess,10,30\nClosure,80,\n",
        "label,start,end",
        {},
        [USUAL[0], UNENDED[2]],
    ),
    "ids.csv": (
        lines("annotation_id,start,end,verb\n", "x{f},{a},{b},{name}"),
        "-,start,end,label",
        {},
        USUAL,
    ),
    "tags.xml": (
        samples(
            "<all><job><start>0</start><stop>119</stop></job>",
            '<image id="{0}" name="frame_{0:06}"><tag label="{1}"/></image>',
        )
        + "</all>",
        *(None, {}, WHOLE),
    ),
    "one end.csv": ("label,start,fin\nAccess,10,30\n", "label,start,end", {}, USUAL[:1]),
    "lengths.csv": (
        "label,start,Dauer\nAccess,10,20\nClosure,45,5\n",
        "label,start,duration",
        {},
        [USUAL[0], (45, 50, "Closure")],
    ),
    "cases.csv": (TWO_SETS, "case,label,start,end", {}, USUAL),
    "merged.csv": (
        "Phase,Detail,Start\nA,x,10\n,y,20\nB,z,30\n",
        None,
        {},
        [(10, 30, "A"), (30, 120, "B")],
    ),
}


@pytest.fixture
def library(library):
    catalogue(library, "01", duration_s=120)
    catalogue(library, "02", duration_s=60)
    return library


def imported(library, file, track="phase", **options):
    assert library.import_labels(file, **options).failures == []
    return rows_of(library.labels("01")[track])


@pytest.mark.parametrize("name", PLAIN)
def test_a_plain_shape_is_read(library, tmp_path, name):
    text, phases = PLAIN[name]
    assert imported(library, saved(tmp_path / f"01 {name}", text)) == phases


@pytest.mark.parametrize("name", ASKED)
def test_a_doubtful_shape_is_read_once_answered(library, tmp_path, name):
    text, columns, options, phases = ASKED[name]
    report = library.import_labels(file := saved(tmp_path / f"01 {name}", text))
    (question,) = report.questions
    assert not report.imported
    assert imported(library, file, columns=columns or question.columns, **options) == phases


@pytest.mark.parametrize(
    "text",
    [lines("time,phase\n", "{a}.5,{name}\n{b},{name}"), lines("", "{A} jusque {B} {name}")],
)
def test_ends_that_nothing_marks_are_not_passed_over(library, tmp_path, text):
    (failure,) = library.import_labels(saved(tmp_path / "01.txt", text)).failures
    assert code_of(failure) == "needs_columns"


def test_tools_listed_in_a_cell_or_ticked(library, tmp_path):
    both = [(0, 1, "Grasper"), (0, 1, "Hook"), (2, 3, "Hook")]
    listed = saved(tmp_path / "01.csv", 'start,end,tools\n0,1,"Hook, Grasper"\n2,3,Hook\n')
    assert imported(library, listed, "tools") == both
    ticked = saved(
        tmp_path / "01.tsv", "start\tend\tHook\tGrasper\tNotes\n0\t1\tx\tTrue\tok\n2\t3\tX\tFalse"
    )
    assert imported(library, ticked, "tools") == both
    one = saved(tmp_path / "01.csv", 'start,end,tool\n0,1,"Forceps, bipolar"\n')
    assert imported(library, one, "tools") == [(0, 1, "Forceps, bipolar")]


def test_samples_may_give_one_time_several_tools(library, tmp_path):
    rows = "".join(f"{n},Hook\n" * (n < 5) + f"{n},Grasper\n" for n in range(20))
    file = saved(tmp_path / "01.csv", "time,tool\n" + rows)
    assert imported(library, file, "tools") == [(0, 5, "Hook"), (0, 20, "Grasper")]


def test_json_with_no_times_is_passed_over_in_a_folder(library, tmp_path):
    saved(tmp_path / "set/splits.json", json.dumps({"train": ["01"], "size": {"width": 4}}))
    report = library.import_labels(saved(tmp_path / "set/01.json", json.dumps(RECORDS)).parent)
    assert (report.failures, len(report.imported)) == ([], 1)
