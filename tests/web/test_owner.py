import io
import os
import time

import av
import numpy as np
import pytest

from tests.footage import write_still
from tests.serving import BENCH, JANE, RICHARD, client_of, finished, serving
from tests.systems import WINDOWS, link
from tests.theatre import operation, operation_clip


def test_cases_are_filtered_sorted_and_paged(ward):
    def names(**params):
        return [
            case["case"] for case in ward.owner.get("/api/cases", params=params).json()["cases"]
        ]

    assert names() == [JANE, BENCH, RICHARD]
    assert names(sort="duration", descending=True, offset=1, limit=1) == [RICHARD]
    assert names(field="surgeon=halsted", text="JANE drawn") == names(labelling="partly") == [JANE]


def test_the_original_is_served_in_ranges(ward):
    answer = ward.owner.get(ward.url(JANE, "/recording"), headers={"Range": "bytes=4-99"})
    assert answer.content == ward.library.recordings(JANE)[0].read_bytes()[4:100]


def test_a_cases_arrays_are_downloaded_under_its_alias(ward):
    answer = ward.owner.get(ward.url(JANE, "/arrays"))
    arrays, (times_s, features) = np.load(io.BytesIO(answer.content)), ward.library.features(JANE)
    assert set(arrays) == {"features", "features_times_s", "descriptors", "descriptors_times_s"}
    assert np.array_equal(arrays["features"], features)
    assert np.array_equal(arrays["features_times_s"], times_s)
    assert ward.url(JANE).rpartition("/")[2] + ".npz" in answer.headers["Content-Disposition"]


@pytest.mark.torch
def test_the_arrays_of_a_trained_library_hold_probabilities(trained):
    with serving(trained) as server, client_of(server.owner_url) as owner:
        case = owner.get("/api/cases", params={"text": "unlabelled"}).json()["cases"][0]
        arrays = np.load(io.BytesIO(owner.get(f"/api/cases/{case['id']}/arrays").content))
    expected = trained.probabilities("unlabelled")
    assert tuple(arrays["phases"]) == expected.labels
    assert np.array_equal(arrays["probabilities"], expected.values)


def test_an_edit_from_a_stale_tab_is_refused(ward):
    version = ward.owner.get(ward.url(RICHARD)).json()["version"]

    def rename(label):
        change = {"kind": "rename", "time_s": 1, "label": label}
        return ward.owner.post(
            ward.url(RICHARD, "/edits"), json={"change": change, "version": version}
        )

    assert (rename("First").status_code, rename("Second").status_code) == (200, 409)
    assert ward.library.phases(RICHARD).labels == ("First", "Close")


@pytest.mark.parametrize(
    "change",
    [
        '{"kind": "move", "time_s": 8, "to_s": NaN}',
        '{"kind": "mark", "time_s": 99, "label": "x"}',
        '{"kind": "rename", "time_s": 1, "label": " "}',
        '{"kind": "rename", "time_s": 1, "label": "\\ud800"}',
        '{"kind": "accept"}',
        '{"kind": "shred"}',
    ],
)
def test_a_bad_edit_is_explained_and_changes_nothing(ward, change):
    before = ward.owner.get(ward.url(RICHARD)).json()
    body = f'{{"version": "{before["version"]}", "change": {change}}}'
    headers = {"Content-Type": "application/json"}
    answer = ward.owner.post(ward.url(RICHARD, "/edits"), content=body, headers=headers)
    assert answer.is_client_error
    assert isinstance(answer.json()["detail"], str)
    assert ward.owner.get(ward.url(RICHARD)).json() == before


def test_uploads_stay_in_their_folder_and_never_replace_each_other(ward, tmp_path):
    clips = [operation_clip(tmp_path / f"{n}.mp4", duration_s=n).read_bytes() for n in (1, 2)]
    for content in clips:
        answer = ward.owner.post("/api/uploads", params={"name": "../../x.mp4"}, content=content)
        assert answer.status_code == 201
    kept = sorted((ward.library.path / "recordings").glob("*/*"))
    assert [file.read_bytes() for file in kept] == clips
    assert ward.owner.post("/api/uploads?name=..", content=b"x").status_code == 400


def test_uploaded_parts_become_one_case_in_order_and_play_across_the_join(ward, tmp_path):
    earlier = operation_clip(tmp_path / "earlier.mp4", duration_s=1).read_bytes()
    ward.owner.post("/api/uploads?name=VID1.mp4", content=earlier)
    places = []
    for name, duration_s in (("VID10.mp4", 5), ("VID1.mp4", 3)):
        part = operation_clip(tmp_path / name, duration_s=duration_s).read_bytes()
        params = {"name": name, "beside": places[0]["path"] if places else ""}
        places.append(ward.owner.post("/api/uploads", params=params, content=part).json())
    started = ward.owner.post("/api/jobs/add", json={"places": places, "case": "whole"}).json()
    assert finished(ward.owner, started)["state"] == "done"
    assert [path.name for path in ward.library.recordings("whole")] == ["VID10.mp4", "VID1.mp4"]
    assert not ward.owner.get(ward.url("whole", "/playback")).json()["has_original"]
    with av.open(io.BytesIO(ward.owner.get(ward.url("whole", "/pieces/2")).content)) as piece:
        times_s = [frame.time for frame in piece.decode(video=0)]
    assert times_s == pytest.approx([4 + tenth / 10 for tenth in range(20)])


def test_nothing_outside_the_named_folders_is_listed_or_added(ward, tmp_path):
    private = operation_clip(tmp_path / "private" / "other.mp4", duration_s=1)
    link(ward.offered / "link", private.parent)
    link(ward.offered / "link.mp4", private)
    assert ward.owner.get("/api/folders?folder=0").json() == {"entries": []}
    for path in ("", "link", "link.mp4", "../private", str(private), "\0"):
        order = {"places": [{"folder": 0, "path": path}]}
        assert ward.owner.post("/api/jobs/add", json=order).status_code == 400, path
    for params in ({"folder": 0, "path": ".."}, {"folder": 0, "path": "link"}, {"folder": -1}):
        assert ward.owner.get("/api/folders", params=params).status_code == 400


def test_adding_a_folder_goes_past_a_broken_file_and_names_it(ward):
    operation_clip(ward.offered / "week" / "good.mp4", duration_s=3)
    (ward.offered / "week" / "broken.mp4").write_bytes(b"not a video")
    (week,) = ward.owner.get("/api/folders?folder=0").json()["entries"]
    started = ward.owner.post("/api/jobs/add", json={"places": [week["place"]]}).json()
    job = finished(ward.owner, started)
    assert (job["state"], job["error"]) == ("failed", "1 of 2 could not be read")
    assert "broken.mp4" in job["notes"][0]
    assert ward.owner.get("/api/cases?text=good").json()["total"] == 1


def test_training_runs_at_low_priority_and_a_cancel_leaves_the_models(ward, monkeypatch):
    psutil = pytest.importorskip("psutil")
    low = psutil.BELOW_NORMAL_PRIORITY_CLASS if WINDOWS else min(os.nice(0) + 2, 19)
    monkeypatch.setattr("trocar.jobs.queue.NICENESS", low)
    before = ward.owner.get("/api/models").json()
    running, waiting = (ward.owner.post("/api/jobs/train", json={}).json() for _ in range(2))
    while not (workers := list(ward.server.jobs._workers.values())):
        time.sleep(0.01)
    assert psutil.Process(workers[0].pid).nice() == low
    for job in (waiting, running):
        cancelled = ward.owner.delete(f"/api/jobs/{job['id']}").json()
        assert finished(ward.owner, cancelled)["state"] == "cancelled"
    assert ward.owner.get("/api/models").json() == before


def test_an_export_says_what_it_hid_and_has_a_neutral_name(ward):
    order = {"moments": [ward.moment(JANE, 2, 10), ward.moment(RICHARD, 0, 2)]}
    job = finished(ward.owner, ward.owner.post("/api/jobs/export", json=order).json())
    assert "Black where the view is outside the body" in job["notes"][1]
    video = ward.owner.get(f"/api/exports/{job['id']}/video")
    assert "Doe" not in video.headers["content-disposition"]
    with av.open(io.BytesIO(video.content)) as clip:
        assert clip.duration / av.time_base == pytest.approx(10, abs=0.1)
    assert ward.owner.get(f"/api/exports/{job['id']}/sheet").headers["content-type"][:5] == "image"
    # Any editor can fetch a clip that another made, so the log says who did, of each case in it.
    logged = {(event.action, event.detail, event.case) for event in ward.library.audit()}
    for moment in order["moments"]:
        assert ("export", "downloaded a clip", moment["case_id"]) in logged
        assert ("view", "saw a clip's contact sheet", moment["case_id"]) in logged


def test_labels_go_out_and_come_back(ward):
    before = ward.library.phases(RICHARD)
    exported = ward.owner.get("/api/labels").content
    ward.library.clear_labels(RICHARD)
    report = ward.owner.post("/api/labels?name=labels.csv", content=exported).json()
    assert RICHARD in report["cases"]
    assert ward.library.phases(RICHARD) == before


def test_the_report_holds_the_filtered_cases_by_alias(ward):
    report = ward.owner.get("/api/report?format=csv&text=richard").text
    assert ward.alias(RICHARD) in report
    assert "Richard" not in report
    assert ward.alias(BENCH) not in report


def test_a_labelled_case_is_removed_only_when_that_is_confirmed(ward):
    url = ward.url(RICHARD)
    assert ward.owner.delete(url).status_code == 400
    assert ward.owner.delete(url, params={"with_labels": True}).status_code == 204
    assert ward.owner.get(url).status_code == ward.viewer.get(f"{url}/picture").status_code == 404


def test_an_upload_that_is_no_video_or_a_repeat_is_not_kept(ward, tmp_path):
    refused = ward.owner.post("/api/uploads?name=junk.mp4", content=b"junk")
    assert (refused.status_code, refused.json()["detail"][:9]) == (422, "junk.mp4:")
    clip = operation_clip(ward.offered / "own.mp4", duration_s=2).read_bytes()
    places = [ward.owner.post(f"/api/uploads?name={n}.mp4", content=clip).json() for n in "ab"]
    order = {"places": [*places, {"folder": 0}]}
    job = finished(ward.owner, ward.owner.post("/api/jobs/add", json=order).json())
    assert job["result"] == {"added": 1, "duplicate": 2}
    assert list(ward.library.path.glob("recordings/*/*")) == list(ward.library.recordings("a"))
    assert (ward.offered / "own.mp4").exists()


def test_a_folder_of_frames_is_added_at_its_rate_unless_it_holds_a_link(ward, tmp_path):
    (folder := ward.offered / "stills").mkdir()
    for number in range(4):
        write_still(folder / f"{number}.png", operation()(number))
    order = {"places": [{"folder": 0}]}
    assert "give their rate" in ward.owner.post("/api/jobs/add", json=order).json()["detail"]
    order["fps"] = 2
    link(folder / "4.png", write_still(tmp_path / "private.png", operation()(4)))
    assert ward.owner.post("/api/jobs/add", json=order).status_code == 400
    (folder / "4.png").unlink()
    finished(ward.owner, ward.owner.post("/api/jobs/add", json=order).json())
    assert ward.library.case("stills").duration_s == 2


def test_a_new_phase_takes_no_others_colour_or_key(ward):
    before = ward.owner.get("/api/library").json()["phases"]
    version = ward.owner.get(ward.url(RICHARD)).json()["version"]
    change = {"kind": "paint", "start_s": 0, "end_s": 1, "label": "Access"}
    ward.owner.post(ward.url(RICHARD, "/edits"), json={"change": change, "version": version})
    *kept, new = ward.owner.get("/api/library").json()["phases"]
    assert (kept, new["label"]) == (before, "Access")


def test_lists_past_their_limits_are_refused_at_once(ward):
    moments, fields = [ward.moment(JANE)] * 1001, [f"field{n}=x" for n in range(101)]
    for method, path, body in [
        ("POST", "/api/jobs/export", {"moments": moments}),
        ("POST", "/api/collections", {"name": "Many", "moments": moments}),
        ("PATCH", "/api/collections/1", {"without": list(range(1001))}),
        ("POST", "/api/search", {"moment": moments[0], "fields": fields}),
        ("POST", "/api/search", {"moment": moments[0], "right": moments}),
        ("PATCH", ward.url(JANE, "/fields"), dict.fromkeys(fields, "x")),
    ]:
        assert "at most" in ward.owner.request(method, path, json=body).json()["detail"], path
    assert ward.owner.get("/api/cases", params={"field": fields}).status_code == 400
    assert ward.owner.get("/api/jobs").json() == {"jobs": []}


def test_an_export_is_erased_when_its_job_is_forgotten(ward, monkeypatch):
    monkeypatch.setattr("trocar.jobs.queue._FINISHED_KEPT", 1)
    order = {"moments": [ward.moment(JANE, 0, 1)]}
    for _ in range(3):
        finished(ward.owner, ward.owner.post("/api/jobs/export", json=order).json())
    assert len(list(ward.library.path.glob("outbox/*/*/*.mp4"))) == 2


def test_a_fault_is_answered_like_any_other_error(ward, monkeypatch):
    monkeypatch.setattr(ward.library, "review_queue", lambda: {}[JANE])
    answer = ward.owner.get("/api/queue")
    assert answer.status_code == 500
    assert JANE not in answer.json()["detail"]
