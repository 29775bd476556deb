import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import httpx
import pytest

from tests.advice import raises_advised
from tests.serving import JANE, client_of, finished, serving
from tests.systems import STOPPABLE, ask_to_stop
from tests.theatre import operation_clip
from tests.web.route_rules import RULES
from trocar import Library, UsageError
from trocar.web.address import Address


def test_every_route_wants_a_token(ward):
    described = ward.owner.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path, methods in described.items() for method in methods]
    routes = [(way, path) for way, path in routes if RULES[f"{way.upper()} {path}"] != "stranger"]
    routes += [("get", path) for path in ("/", "/openapi.json", "/static/app.js", "/nothing")]
    assert len(routes) > 40
    for method, path in routes:
        path = re.sub("{.*?}", "1", path.replace("/api/cases/{case_id}", ward.url(JANE)))
        for wrong in ({}, {"Authorization": "Bearer wrong"}):
            assert ward.stranger.request(method, path, headers=wrong).status_code == 401, path
    assert ward.stranger.get("/", params={"token": "é"}).status_code == 401


def test_the_token_becomes_a_cookie_and_leaves_the_address(ward):
    welcome = ward.stranger.get(ward.server.owner_url)
    assert (welcome.status_code, welcome.headers["location"]) == (303, "./")
    assert "HttpOnly" in welcome.headers["set-cookie"]
    answer = ward.stranger.get("/api/cases")
    assert answer.json()["total"] == 3
    assert answer.headers["cache-control"] == "no-store"
    assert "default-src 'none'" in ward.stranger.get("/").headers["content-security-policy"]


def test_other_names_and_other_sites_are_refused_even_with_the_token(ward):
    def status(**headers):
        return ward.owner.get("/api/cases", headers=headers).status_code

    own = str(ward.owner.base_url).rstrip("/")
    assert status(Origin=own) == status(Host="localhost:1") == 200
    assert status(Host="elsewhere.example") == status(Host="[") == 400
    assert status(Origin="http://localhost:1") == status(Origin="null") == 403
    assert status(**{"Sec-Fetch-Site": "same-site"}) == 403


def test_bodies_past_the_limit_are_refused_and_leave_nothing(ward):
    before = set(ward.library.path.rglob("*"))
    declared, unsized = b"0" * 2_000_001, iter([b"0" * 1_000_001] * 2)
    for body in (declared, unsized):
        answer = ward.owner.post("/api/uploads?name=big.mp4", content=body)
        assert (answer.status_code, answer.json()["detail"][-4:]) == (413, "2 MB")
    assert ward.owner.post("/api/collections", content=b" " * 1_000_001).status_code == 413
    assert set(ward.library.path.rglob("*")) == before


@pytest.mark.parametrize("options", [{}, {"proxy": "http://ward.example"}])
def test_listening_beyond_loopback_needs_encryption(options):
    with raises_advised(UsageError, match="--proxy"):
        Address(host="0.0.0.0", port=1, **options)


def test_behind_a_proxy_its_name_is_trusted_and_the_cookie_is_secure(library):
    with serving(library, address=Address(port=0, proxy="https://ward.example/trocar")) as server:
        public, token = server.owner_url.split("?")
        headers = {"Host": "ward.example", "Origin": "https://ward.example"}
        direct = f"http://127.0.0.1:{server.port}/?{token}"
        welcome = httpx.get(direct, headers=headers, trust_env=False)
    assert public == "https://ward.example/trocar/"
    assert "Secure" in welcome.headers["set-cookie"]


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_with_a_certificate_it_speaks_https(library, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=x"
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True)
    address = Address(port=0, certificate=certificate, key=key)
    with serving(library, address=address) as server, client_of(server.owner_url) as owner:
        assert owner.base_url.scheme == "https"
        assert owner.get("/api/cases").is_success
    with (
        pytest.raises(UsageError, match="certificate"),
        serving(library, address=replace(address, key=None)),
    ):
        pass


def test_a_computers_own_monitoring_is_told_nothing(ward, monkeypatch):
    trace, spans = pytest.importorskip("opentelemetry.trace"), []

    class Tracer(trace.NoOpTracer):
        def start_span(self, name, *arguments, **options):
            spans.append(name)
            return super().start_span(name, *arguments, **options)

    class Provider(trace.TracerProvider):
        def get_tracer(self, *arguments, **options):
            return Tracer()

    monkeypatch.setattr(trace, "_TRACER_PROVIDER", Provider())
    assert ward.owner.get("/api/cases?text=jane").is_success
    assert spans == []


def test_addresses_outlast_a_restart_until_renewed(tmp_path):
    def token(**options):
        with serving(Library(tmp_path / "new"), **options) as server:
            return server.viewer_url.split("=")[1]

    assert token() == token() != token(new_tokens=True)


def test_every_listing_answers_before_there_is_a_library(tmp_path):
    with serving(Library(tmp_path / "new")) as server, client_of(server.owner_url) as owner:
        for listing in [
            "library",
            "cases",
            "notes",
            "collections",
            "compare",
            "queue",
            "models",
            "sharing",
        ]:
            assert owner.get(f"/api/{listing}").status_code == 200


def test_the_command_prints_its_address_indexes_and_stops_cleanly(library, tmp_path):
    operation_clip(tmp_path / "videos" / "first.mp4", duration_s=3)
    command = [sys.executable, "-m", "trocar", "serve", "--port", "0", "--json"]
    command += ["--library", library.path, "--add", tmp_path / "videos"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **STOPPABLE) as process:
        try:
            with client_of(json.loads(process.stdout.readline())["url"]) as owner:
                (job,) = owner.get("/api/jobs").json()["jobs"]
                assert finished(owner, job)["state"] == "done"
                assert [one["case"] for one in owner.get("/api/cases").json()["cases"]] == ["first"]
        finally:
            ask_to_stop(process)
    assert process.returncode == 0
    assert not any((library.path / "outbox").iterdir())
