"""Every route, tried in every role, against the table in `route_rules.py`."""

import re
from contextlib import ExitStack

import pytest

from tests.serving import client_of, serving
from tests.web.route_rules import RULES
from trocar.web.routes import ROUTERS

RANKS = ["stranger", "viewer", "editor", "admin"]


@pytest.fixture
def clients(library, monkeypatch):
    """For each way of coming in, the role that it has and a client."""
    monkeypatch.setattr("trocar.jobs.queue.JobQueue._run", lambda *_: None)
    with serving(library) as server, ExitStack() as stack:
        tokens = {role: library.add_user(role, role=role, token=True).token for role in RANKS[1:]}
        invitation = library.add_user("admin-2", role="admin").url.partition("#")[2]
        removed = library.add_user("admin-3", role="admin", token=True).token
        library.remove_user("admin-3")
        ways = {
            "nobody": ("stranger", f"{server.url}?token=none"),
            "an invitation": ("stranger", f"{server.url}?token={invitation}"),
            "a removed admin": ("stranger", f"{server.url}?token={removed}"),
            "the read-only address": ("viewer", server.viewer_url),
            "the trainees' view": ("viewer", f"{server.url}trainee/?token={tokens['admin']}"),
            **{role: (role, f"{server.url}?token={token}") for role, token in tokens.items()},
            "the owner's address": ("admin", server.owner_url),
        }
        made = {
            way: (role, stack.enter_context(client_of(url))) for way, (role, url) in ways.items()
        }
        del made["nobody"][1].headers["Authorization"]
        yield made


def test_each_route_has_a_rule_and_obeys_it(clients):
    described = clients["admin"][1].get("/openapi.json").json()["paths"]
    routes = {f"{method.upper()} {path}" for path in described for method in described[path]}
    for router in ROUTERS["admin"]:  # some are left out of that document
        routes |= {f"{method} {route.path}" for route in router.routes for method in route.methods}
    assert routes - set(RULES) == set(), "give each new route a rule in tests/web/route_rules.py"
    assert set(RULES) - routes == {"GET /invitation", "GET /openapi.json"}

    wrong = []
    for way, (role, client) in clients.items():
        for route, lowest in RULES.items():
            # Nothing has this id and the body is malformed, so what is let in does little.
            method, path = re.sub("{.*?}", "999", route).split()
            headers = {"Content-Type": "application/json"}
            status = client.request(method, path, content="[", headers=headers).status_code
            if RANKS.index(role) < RANKS.index(lowest):
                is_right = status == (401 if role == "stranger" else 403)
            else:
                is_right = status not in (401, 403, 405, 500)
            if not is_right:
                wrong.append(f"{route} answers {way} with {status}")
    assert wrong == []


def test_an_editor_adds_only_uploads(library, tmp_path):
    (offered := tmp_path / "offered").mkdir()
    token = library.add_user("editor-1", role="editor", token=True).token
    with (
        serving(library, folders=[offered]) as server,
        client_of(server.owner_url) as owner,
        client_of(f"{server.url}?token={token}") as editor,
    ):
        names = [
            [entry["name"] for entry in client.get("/api/folders").json()["entries"]]
            for client in (owner, editor)
        ]
    assert names == [["offered", "Earlier uploads"], ["Earlier uploads"]]
