"""Label files as annotation tools, editors and data sets write them, imported with no option."""

import json
from datetime import time

import openpyxl
import pytest
from typer.testing import CliRunner

from tests.labelled import catalogue, rows_of, saved
from trocar.cli.labels import app
from trocar.errors import UsageError, code_of
from trocar.labels import read_timeline

USUAL = [(10, 30, "Access"), (30, 70, "Dissection"), (80, 110, "Closure")]
NUMBERED = [(0, 30, "1"), (30, 70, "2"), (70, 120, "3")]
BORIS = [(10, 28, "Access"), *USUAL[1:]]
EDGES = [(t, name, s) for a, b, name in BORIS for t, s in ((a, "START"), (b, "STOP"))]


def lines(header, row, spans=USUAL):
    return header + "".join(row.format(*span) + "\n" for span in spans)


def samples(row, fps, first=0):
    return "".join(
        row.format(n + first, label) + "\n"
        for start, end, label in NUMBERED
        for n in range(start * fps, end * fps)
    )


def studio_task(video, fps):
    values = [
        {"ranges": [{"start": a * fps + 1, "end": b * fps}], "timelinelabels": [name]}
        for a, b, name in USUAL
    ]
    result = [{"from_name": "l", "value": value} for value in values]
    return {"data": {"video": f"/films/{video}", "fps": fps}, "annotations": [{"result": result}]}


VIA = {
    "attribute": {"1": {"aname": "SEGMENTS", "options": {"Closure": "Closure", "0": "Access"}}},
    "file": {"1": {"fname": "01.mp4"}},
    "view": {"1": {"fid_list": ["1"]}},
    "metadata": {
        name: {"vid": "1", "z": [a, b], "xy": [], "av": {"1": name.replace("Access", "0")}}
        for a, b, name in USUAL
    },
}
EAF = f"""<ANNOTATION_DOCUMENT><HEADER>
<MEDIA_DESCRIPTOR MEDIA_URL="file:///D:/01.mp4" MIME_TYPE="video/mp4" TIME_ORIGIN="1000"/></HEADER>
<TIME_ORDER>{"".join(f'<TIME_SLOT TIME_SLOT_ID="t{t}" TIME_VALUE="{t - 1}000"/>' for t in (10, 30, 70, 80, 110))}
</TIME_ORDER><TIER TIER_ID="Tool"><ANNOTATION><REF_ANNOTATION ANNOTATION_ID="r" ANNOTATION_REF="a30">
<ANNOTATION_VALUE>Hook</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER><TIER TIER_ID="default">
"""  # noqa: E501
EAF_ROW = """<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{0}" TIME_SLOT_REF1="t{0}"
TIME_SLOT_REF2="t{1}"><ANNOTATION_VALUE>{2}</ANNOTATION_VALUE>
</ALIGNABLE_ANNOTATION></ANNOTATION>"""
FILES = {
    "boris.csv": (
        lines(
            "Observation id,obs1\n,\nTime offset (s),0.0\n,\n"
            "Time,Media file path,Total length,FPS,Subject,Behavior,Comment,Status\n",
            "{}.000,D:/ops/01.mp4,120.000,25.0,,{},,{}",
            EDGES,
        ),
        BORIS,
    ),
    "boris-newer.csv": (
        lines(
            "Source,Time offset (s),Media duration (s),Time,Behavior,Behavioral category,"
            "Behavior type,Media file name,Image file path\n",
            "player #1,0,120.000,{}.000,{},Phases,{},D:/ops/01.mp4,NA",
            [*EDGES, (50, "Smoke", "POINT")],
        ),
        BORIS,
    ),
    "01 boris.tsv": (lines("Start (s)\tStop (s)\tBehavior\n", "{}.000\t{}.000\t{}"), USUAL),
    "01 edges.csv": (lines("time,label\n", "{},{} {}", EDGES), BORIS),
    "label_01.txt": ("Frame\tPhase\n" + samples("{:04}\t{}", 1, first=1), NUMBERED),
    "01_Annotation_Phase.csv": (samples("{},{}", 25), NUMBERED),
    "01 frames.csv": ("Frame,Steps\n" + samples("{},{}", 25, first=1), NUMBERED),
    "compound.csv": (
        "VideoID,StartTime,EndTime,labelID\n01,10,30,AA\n01,30,70.173885,BB\n01,80,110.633,CC\n",
        [(10, 30, "AA"), (30, 70.174, "BB"), (80, 110.633, "CC")],
    ),
    "01 affixes.csv": (lines("clip_start,clip_end,main_phase_id\n", "{},{},{}"), USUAL),
    "none.csv": (
        "int_video,int_time,int_step\n" + samples("1,{},{}", 1).replace(",2\n", ",-1\n"),
        NUMBERED[::2],
    ),
    "01 none.txt": ("Frame\tPhase\n" + samples("{}\t{}", 25).replace("\t2", "\t-1"), NUMBERED[::2]),
    "01 elan.txt": (
        lines("Begin Time - ss.msec\tEnd Time - ss.msec\tPhase\n", "{}.25\t{}.25\t{}"),
        [(a + 0.25, b + 0.25, name) for a, b, name in USUAL],
    ),
    "elan.eaf": (lines(EAF, EAF_ROW) + "</TIER></ANNOTATION_DOCUMENT>", USUAL),
    "via.json": (json.dumps(VIA), USUAL),
    "via.csv": (
        lines(
            "# CSV_HEADER = metadata_id,file_list,temporal_segment_start,temporal_segment_end,"
            "metadata\n",
            'x,"[""01.mp4""]",{},{},"{{""SEGMENTS"":""{}""}}"',
        ),
        USUAL,
    ),
    "01 timecodes.csv": (
        "No.,Name,Start,End,Color,Notes\n1,a,00:00:10:00,00:01:10:12,Blue,\n",
        [(10, 70.48, "a")],
    ),
    "01 editor.csv": ("Marker Name,In,Out\na,01:00:10:00,01:01:10:12\n", [(10, 70.48, "a")]),
    "01 no header.csv": (lines("", "{},{},{}"), USUAL),
    "01 chapters.txt": (
        "0.0 Open up\n30.5 Cut\n90.0 end\n",
        [(0, 30.5, "Open up"), (30.5, 90, "Cut")],
    ),
    "01 cues.vtt": ("WEBVTT\n\nNOTES-1\n00:10.000 --> 00:30.000\nAccess\n", USUAL[:1]),
    "01.srt": (
        "1\n00:00:10,000 --> 00:00:30,500\n{\\an8}<font color=red>Open</font>\nup\n",
        [(10, 30.5, "Open up")],
    ),
    "01 ffmpeg.txt": (
        lines(
            ";FFMETADATA1\ntitle=A film\n",
            "[CHAPTER]\nTIMEBASE=1/1000\nSTART={}000\nEND={}000\ntitle={}",
        )
        + "[STREAM]\ntitle=Sound\n",
        USUAL,
    ),
    "01 ogm.txt": (
        "CHAPTER01=00:00:10.000\nCHAPTER01NAME=a\nCHAPTER02=00:01:00.500\nCHAPTER02NAME=b=c\n",
        [(10, 60.5, "a"), (60.5, 120, "b=c")],
    ),
    "01 audacity.txt": (lines("2.500000\t2.500000\t\n", "{}.000000\t{}.000000\t{}"), USUAL),
    "01 verdicts.txt": (lines("", "{} {} {} True"), USUAL),
    "01 name first.txt": (
        "Step 1: 0:10-0:30\nOpen up - 0:30 - 1:10\n",
        [(10, 30, "Step 1"), (30, 70, "Open up")],
    ),
    "01 spaced.txt": (lines("side start end label\n", "left {} {} {}"), USUAL),
    "01 counted.txt": ("0:10 Open\n0:30 4 ports\n", [(10, 30, "Open"), (30, 120, "4 ports")]),
    "01 numbered.txt": ("0:10 Step 1\n0:30 Step 2\n", [(10, 30, "Step 1"), (30, 120, "Step 2")]),
}


@pytest.fixture
def imported(library, tmp_path):
    catalogue(library, "01", duration_s=120)

    def imported(name, text, **options):
        report = library.import_labels(saved(tmp_path / name, text), **options)
        assert not report.failures
        return {track: rows_of(labels) for track, labels in library.labels("01").items()}

    return imported


@pytest.mark.parametrize("name", FILES)
def test_a_file_gives_its_phases(imported, name):
    text, phases = FILES[name]
    assert imported(name, text)["phase"] == phases


def test_each_label_studio_task_has_its_own_rate(library, imported):
    catalogue(library, "other", duration_s=120, frame_rate=10)
    tasks = json.dumps([studio_task("01.mp4", 25), studio_task("other.mp4", 10)])
    for options in ({}, {"fps": 25}):
        assert imported("project.json", tasks, **options)["phase"] == USUAL
        assert rows_of(library.labels("other")["phase"]) == USUAL


def test_a_folder_with_a_table_about_the_video(library, tmp_path):
    catalogue(library, "case_9001", duration_s=120)
    spans = [(name, a * 25, b * 25, a, b) for a, b, name in USUAL]
    text = lines("caseId,comment,frame,endFrame,sec,endSec\n", "9001,{},{},{},{}.0,{}.0", spans)
    folder = saved(tmp_path / "case_9001/case_9001_annotations_phases.csv", text).parent
    saved(folder / "case_9001_video.csv", "caseId,physician,done,date,fps\n9001,1,1,2020-01-01,25")
    assert not library.import_labels(folder).failures
    assert rows_of(library.labels("case_9001")["phase"]) == USUAL


@pytest.mark.parametrize("first", ["Tie,Suturing,Hold", "Tie,Suturing,,,\n,,Hold"])
def test_a_phase_named_once_above_its_steps(imported, first):
    text = f"Stage,Phase,Step,Start,End\n{first},0:00:00,0:00:15\n,,Pass,0:00:15,0:00:45\n"
    assert imported("01.csv", text + ",Knotting,Throw,0:00:45,0:01:30\n") == {
        "phase": [(0, 45, "Suturing"), (45, 90, "Knotting")],
        "steps": [(0, 15, "Hold"), (15, 45, "Pass"), (45, 90, "Throw")],
        "stages": [(0, 90, "Tie")],
    }


def test_tiers_with_rows_of_their_own_are_not_carried_down(imported):
    tracks = imported("01.csv", "start,end,Phase,Tool\n0,10,Open,\n20,30,,Hook\n")
    assert tracks == {"phase": [(0, 10, "Open")], "tools": [(20, 30, "Hook")]}


def test_tools_with_their_columns_in_another_order(imported):
    tracks = imported("01-tool.txt", "Hook\tFrame\tGrasper\n0\t0\t1\n1\t25\t1\n")
    assert tracks == {"tools": [(0, 2, "Grasper"), (1, 2, "Hook")]}


def test_drop_frame_timecodes(tmp_path):
    file = saved(tmp_path / "op.csv", "label,start,end\na,00:01:00;02,00:10:00;00\n")
    assert rows_of(read_timeline(file, fps=29.97)) == [(60.06, 599.999, "a")]


def test_a_1904_workbook_past_24_hours(tmp_path):
    book = openpyxl.Workbook()
    book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
    book.active.append(["label", "start", "end"])
    book.active.append(["a", time(1, 30), 25.5 / 24])
    book.active["B2"].number_format = book.active["C2"].number_format = "h:mm"
    book.save(file := tmp_path / "op.xlsx")
    assert rows_of(read_timeline(file, duration_s=1600)) == [(90, 1530, "a")]


@pytest.mark.parametrize(
    "text",
    [
        "Beginn,Dauer,Schritt\n10,20,a\n30,40,b\n",
        "start,Dauer,label\n10,5,a\n15,5,b\n20,3,c\n",
        "Marker Name,In,Out\na,00:00:35:16,00:00:35:16\n",
        "Media file\tBehavior\tStart\tStop\n01.mp4\ta\t1.800\t8.125\n02.mp4\ta\t227.765\t253.490\n",
        "1,10,a\n2,30,b\n3,80,c\n",
        "0 a\n30 b\n80 c\n",
        "time,label,Art\n10,a,auf\n20,a,zu\n",
        "Time,Behavior\n10,a\n20,a\n",
        "Time offset (s),4\nTime,Behavior,Status\n10,a,START\n20,a,STOP\n",
        "Media file,Behavior,Start,Stop\n01.mp4,a,1,5\n02.mp4,a,130,140\n",
        "label,start_frame,end_frame\na,0,49\n",
    ],
)
def test_a_doubtful_table_is_met_with_a_question(library, imported, tmp_path, text):
    report = library.import_labels(saved(tmp_path / "01.txt", text))
    (question,) = report.questions
    assert code_of(question.cause) in ("needs_columns", "needs_fps")
    assert question.rows[-1][-1] == text.replace(",", " ").split()[-1]
    assert not report.imported


@pytest.mark.parametrize("more", [" True", " 0.93", "\tleft hand"])
def test_a_column_after_the_label_is_no_part_of_it(library, imported, tmp_path, more):
    gap = more[0]
    text = "".join(f"{a * 30}{gap}{b * 30 - 1}{gap}{name}{more}\n" for a, b, name in USUAL)
    report = library.import_labels(saved(tmp_path / "01.txt", text), fps=30)
    assert report.questions
    assert not report.imported
    answer = {"columns": "start,end,label", "unit": "frames", "fps": 30}
    assert imported("01.txt", text, **answer) == {"phase": USUAL}


def test_points_and_unnamed_spans_are_passed_over_by_name(library, imported, tmp_path):
    text = lines("onset,offset,hand\n1,5,\n7,7,left\n", "{},{},{}")
    report = library.import_labels(saved(tmp_path / "01.csv", text), columns="start,end,label")
    assert rows_of(library.labels("01")["phase"]) == USUAL
    assert "no label: row 2" in str(report)
    assert "no length: row 3" in str(report)


@pytest.mark.parametrize(("heading", "start"), [("Part", 5), ("start_part", 50)])
def test_times_that_count_within_parts_are_refused(library, imported, tmp_path, heading, start):
    text = f"{heading},start_time,stop_time,task\n1.0,10,30,a\n2.0,{start},60,b\n"
    (failure,) = library.import_labels(saved(tmp_path / "01.csv", text)).failures
    assert f"start again in each {heading!r}" in failure
    running_on = "Part,start,end,task\n1,10,30,a\n2,50,60,b\n"
    assert imported("01.csv", running_on) == {"phase": [(10, 30, "a"), (50, 60, "b")]}


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("0,10,a\n10,20,b\n30,50,c\n", (30, 80, "c")),
        ("0:05,0:10,a\n0:40,1:00,b\n", (40, 100, "b")),
        ("10,30,a\n", (10, 40, "a")),
    ],
)
def test_lengths_with_no_heading_do_not_pass_for_ends(library, imported, tmp_path, text, last):
    report = library.import_labels(saved(tmp_path / "01.csv", text))
    (question,) = report.questions
    assert "column 2 may hold the labels' ends, or their lengths" in question.cause
    assert not report.imported
    assert imported("01.csv", text, columns="start,duration,label")["phase"][-1] == last


@pytest.mark.parametrize("columns", [None, "-,case,label,start,end"])
def test_times_that_run_on_through_media_files_fit_only_their_join(library, tmp_path, columns):
    for name in ("01", "02", "joined"):
        catalogue(library, name, duration_s=2000)
    early = [(at, at + 1, "ab"[at % 2]) for at in range(600)]
    text = lines("Observation id,Media file,Behavior,Start,Stop\n", "x,01.mp4,{2},{0},{1}", early)
    file = saved(tmp_path / "boris.csv", text + "x,02.mp4,c,700,710\n")
    report = library.import_labels(file, columns=columns)
    assert "run on from one media file" in report.questions[0].cause
    assert not report.imported

    assert not library.import_labels(file, columns="-,-,label,start,end", case="joined").failures
    assert rows_of(library.phases("joined")) == [*early, (700, 710, "c")]
    apart = saved(tmp_path / "apart.csv", text + "y,02.mp4,c,700,710\n")
    assert not library.import_labels(apart, columns=columns).failures
    assert rows_of(library.phases("02")) == [(700, 710, "c")]


def test_columns_that_never_change_are_not_proposed(library, imported, tmp_path):
    text = lines("", "120.0,25.0,{2},STATE,{0},{1}")
    (question,) = library.import_labels(saved(tmp_path / "01.csv", text)).questions
    assert question.columns == ["-", "-", "label", "-", "start", "end"]


@pytest.mark.parametrize("columns", ["-,start,end,label", "label=schritt,start=Von,end=3"])
def test_columns_answer_the_question(imported, columns):
    text = lines("Nr;Von;Bis;Schritt\n", "7;{};{};{}")
    assert imported("01.csv", text, columns=columns) == {"phase": USUAL}
    with pytest.raises(UsageError, match="which is the start"):
        imported("01.csv", text, columns="label,end")


def test_the_command_shows_the_first_rows_and_takes_the_answer(library, imported, tmp_path):
    file = saved(tmp_path / "01.csv", lines("Von;Bis;Schritt\n", "{};{};{}"))
    command = ["labels", "import", str(file), "--library", str(library.path)]
    asked = CliRunner().invoke(app, command)
    assert asked.exit_code == 1
    assert "Access | Dissection" in asked.output
    assert "--columns" in asked.output
    assert CliRunner().invoke(app, [*command, "--columns", "start,end,label"]).exit_code == 0
    assert rows_of(library.labels("01")["phase"]) == USUAL
