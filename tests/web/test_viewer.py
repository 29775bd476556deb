"""What the read-only address must never give or do."""

import io
import re

import av
import numpy as np
from PIL import Image

from tests.serving import BENCH, JANE, RICHARD, SECRETS, TRIP_S
from tests.theatre import operation

BLACK = 24
# These tell of nothing but the caller's own account, and are tried in test_accounts.py.
OWN_ACCOUNT = ("/api/session", "/api/invitation", "/api/password")


def routes_of(client):
    paths = client.get("/openapi.json").json()["paths"]
    paths = {path: methods for path, methods in paths.items() if path not in OWN_ACCOUNT}
    return {(method.upper(), path) for path, methods in paths.items() for method in methods}


def everything_asked(ward, client):
    """By route, the answers to good and bad requests about every case."""
    still = io.BytesIO()
    Image.fromarray(operation()(1)).save(still, "PNG")
    first = ward.alias(RICHARD)
    asked = {
        "/api/library": [{}],
        "/api/cases": [{}, {"sort": "field:surgeon"}, {"sort": "added"}, {"labelling": "person"}],
        "/api/notes": [{}, {"words": "ring"}],
        "/api/collections": [{}],
        "/api/live": [{}],
        "/api/find": [
            *({"name": name} for name in ("o", "cough", "ring", "practis", "nothing", " ")),
            *({"name": "o", key: "?=?"} for key in ("field", "phase")),
        ],
        "/api/compare": [
            *({"by": name} for name in ("surgeon", "id", "procedure", "?")),
            *({"against": name} for name in ("number", "id", "?")),
        ],
    }
    answers = {("GET", p): [client.get(p, params=one) for one in each] for p, each in asked.items()}

    def ask(method, route, path=None, **request):
        answer = client.request(method, path or route, **request)
        answers.setdefault((method, route), []).append(answer)

    for name in (JANE, RICHARD, BENCH):
        alias = ward.alias(name)
        for rest in ("", "/picture", "/playback"):
            ask("GET", "/api/cases/{case_id}" + rest, ward.url(name, rest))
        for number in (0, 99):
            ask("GET", "/api/cases/{case_id}/pieces/{number}", ward.url(name, f"/pieces/{number}"))
        ask("GET", "/api/compare", params={"case": alias})
        ask("GET", "/api/in-step", params={"first": first, "second": alias})
        for wrong in ({}, {"phases": ["?"]}, {"fields": ["?=?"]}, {"top": 0}):
            ask("POST", "/api/search", json={"moment": ward.moment(name), **wrong})
        ask("POST", "/api/search", json={"moment": ward.moment(name, 900, 901)})
    for name, content in [("a.png", still.getvalue()), ("a.png", b"no"), ("a.avi", b"no")]:
        ask("POST", "/api/search/file", params={"name": name}, content=content)
    return answers


def leaks(ward, answers):
    told = b"".join(
        str(answer.headers).encode() + answer.content * ("json" in answer.headers["content-type"])
        for each in answers.values()
        for answer in each
    ).decode()
    fingerprints = [case.fingerprint for case in ward.library.cases()]
    return {s for s in [*SECRETS, str(ward.library.path), *fingerprints] if s in told}


def test_no_route_tells_a_viewer_a_name_a_path_or_a_private_field(ward):
    answers = everything_asked(ward, ward.viewer)
    assert set(answers) == routes_of(ward.viewer)  # so that a new route must be tried here too
    assert all(any(answer.is_success for answer in each) for each in answers.values())
    assert leaks(ward, answers) == set()
    assert leaks(ward, everything_asked(ward, ward.owner)) >= set(SECRETS)


def test_a_missing_recording_is_not_named_to_a_viewer(ward, tmp_path):
    with ward.library.store.catalogue.writing() as db:
        db.execute("UPDATE recordings SET path = ?", [bytes(tmp_path / "Doe.mp4")])
    assert "Doe.mp4" in ward.owner.get(ward.url(JANE, "/pieces/0")).text
    assert leaks(ward, everything_asked(ward, ward.viewer)) == set()


def test_a_viewer_changes_nothing_and_has_none_of_the_owners_routes(ward):
    revision = ward.library.store.catalogue.revision
    owners = routes_of(ward.owner) - routes_of(ward.viewer)
    assert ("GET", "/api/cases/{case_id}/recording") in owners
    for method, path in owners:
        path = re.sub("{.*?}", "1", path.replace("/api/cases/{case_id}", ward.url(JANE)))
        assert ward.viewer.request(method, path, json={}).status_code == 403, path
    everything_asked(ward, ward.viewer)
    assert ward.library.store.catalogue.revision == revision
    assert not list(ward.library.path.glob("outbox/*/*"))


def test_filters_cannot_be_used_to_guess_what_is_private(ward):
    for guess in ({"text": "jane"}, {"text": "halsted"}, {"field": "surgeon=Halsted"}):
        assert ward.owner.get("/api/cases", params=guess).json()["total"]
        assert not ward.viewer.get("/api/cases", params=guess).json()["total"]
        assert not ward.viewer.get("/api/compare", params=guess).json()["cases"]
    assert not ward.viewer.get("/api/notes?words=doe").json()["total"]
    assert ward.viewer.get(f"/api/cases/{JANE}").status_code == 404


def test_a_viewer_finds_only_phases_tools_and_shared_notes_and_nothing_hidden(ward):
    def found(client, name):
        hits = client.get("/api/find", params={"name": name}).json()["hits"]
        return [(hit["case_id"], hit["start_s"], hit["end_s"]) for hit in hits]

    for private in ("coughs", "ring", "practises", "again"):
        assert found(ward.owner, private)
        assert not found(ward.viewer, private)
    assert found(ward.viewer, "critical") == [(ward.alias(JANE), 9, 19)]
    assert len(opening := found(ward.viewer, "open")) > 1
    assert opening == sorted(opening)
    assert not [1 for case, start, end in opening if case == ward.alias(JANE) and start < 6 < end]
    assert ward.viewer.get("/api/compare?against=number").status_code == 400


def test_a_viewer_gets_what_was_shared(ward):
    (note,) = ward.viewer.get("/api/notes").json()["notes"]
    (collection,) = ward.viewer.get("/api/collections").json()["collections"]
    case = ward.viewer.get(ward.url(JANE)).json()
    assert note["text"] == "Critical view achieved"
    assert [moment["case"] for moment in collection["moments"]] == [ward.alias(RICHARD)]
    assert case["fields"] == {"procedure": "Drawn"}
    assert [span["label"] for span in case["phases"]] == ["Open", "Close"]


def test_a_withheld_case_does_not_exist_for_viewers_until_its_owner_speaks(ward):
    def is_seen():
        hits = ward.viewer.post("/api/search", json={"moment": ward.moment(JANE)}).json()["hits"]
        return {
            ward.alias(BENCH) in {hit["case_id"] for hit in hits},
            ward.alias(BENCH) in ward.viewer.get("/api/cases").text,
            *(
                ward.viewer.get(ward.url(BENCH, p)).is_success
                for p in ("", "/picture", "/pieces/0")
            ),
        }

    assert is_seen() == {False}
    for is_endoscopic in (False, True):  # this changes no case's own rows
        ward.owner.put("/api/sharing", json={"is_endoscopic": is_endoscopic})
        assert is_seen() == {not is_endoscopic}
    ward.owner.put(ward.url(BENCH, "/endoscopic"), json={"is_endoscopic": False})
    assert is_seen() == {True}
    ward.owner.put(ward.url(BENCH, "/endoscopic"), json={"is_endoscopic": True})
    assert is_seen() == {False}


def pictures_of(ward, client, numbers):
    for number in numbers:
        with av.open(io.BytesIO(client.get(ward.url(JANE, f"/pieces/{number}")).content)) as piece:
            assert not piece.streams.audio
            yield from ((f.time, f.to_ndarray(format="rgb24")) for f in piece.decode(video=0))


def test_viewers_video_has_no_outside_view_and_no_lettering(ward):
    def brightest(client):
        pictures = list(pictures_of(ward, client, range(10)))
        outside = [pixels.max() for time_s, pixels in pictures if TRIP_S[0] <= time_s < TRIP_S[1]]
        assert pictures[-1][1].max() > 100
        return max(outside), max(pixels[:20, :60].max() for _, pixels in pictures)

    assert max(brightest(ward.viewer)) < BLACK < 150 < min(brightest(ward.owner))
    assert not ward.viewer.get(ward.url(JANE, "/playback")).json()["has_original"]


def test_a_correction_hides_pictures_and_video_at_once(ward):
    def brightest(time_s):
        jpeg = ward.viewer.get(ward.url(JANE, f"/picture?t={time_s}")).content
        video = [pixels.max() for _, pixels in pictures_of(ward, ward.viewer, [time_s // 2])]
        return np.asarray(Image.open(io.BytesIO(jpeg))).max(), max(video)

    assert brightest(6)[0] < BLACK < min(brightest(15))
    change = {"kind": "paint", "start_s": 14, "end_s": 16, "label": "outside"}
    version = ward.owner.get(ward.url(JANE)).json()["version"]
    order = {"track": "out-of-body", "change": change, "version": version}
    assert ward.owner.post(ward.url(JANE, "/edits"), json=order).is_success
    assert max(brightest(15)) < BLACK
