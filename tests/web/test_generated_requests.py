"""Requests that Schemathesis makes from the OpenAPI document, so that every route is tried.

None may get a server error. `TROCAR_FUZZ=200` makes that many for each route, in place of a few.
"""

import json
import os
import re
import time
from urllib.parse import quote

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from tests.serving import JANE, RICHARD

EXAMPLES = int(os.environ.get("TROCAR_FUZZ", "5"))
LATEST = "latest"  # stands for the version of a case, which each edit changes
# Chance seldom makes these, so each is put in turn into every place of a request.
EXTREMES = {
    float: [-1, 0, 1e-320, 1e308, -1e308, float("inf"), float("nan")],
    int: [-1, 0, 2**63, -(2**64), 10**400],
    str: ["", "\0", "\ud800", "..", '"*(', "x" * 5000],
}


@pytest.fixture(autouse=True)
def _no_job_runs(monkeypatch):
    """Jobs are accepted and stay waiting: hundreds of workers would take minutes."""
    monkeypatch.setattr("trocar.jobs.queue.JobQueue._run", lambda *_: None)


def operations_of(client):
    """Those that erase come last, and a case's last of all, so that the others find theirs."""
    schema = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
    operations = [result.ok() for result in schema.get_all_operations()]
    return sorted(operations, key=lambda one: (one.method == "delete", "case_id" in one.path))


def real_values(ward):
    """By the name of a parameter or property, a value that takes a request past the first check."""
    jane, richard = ward.alias(JANE), ward.alias(RICHARD)
    return {
        **dict.fromkeys(["case_id", "case", "first"], jane),
        **dict.fromkeys(["note_id", "collection_id", "job_id", "number"], 1),
        **dict.fromkeys(["start_s", "time_s", "at_s", "t"], 9.0),
        **dict.fromkeys(["end_s", "to_s"], 12.0),
        "second": richard,
        "version": LATEST,
        "folder": 0,
    }


def plain_values(schema, document, real, name=""):
    """A sensible value for each alternative of a JSON schema, with every property given."""
    if "$ref" in schema:
        schema = document["components"]["schemas"][schema["$ref"].split("/")[-1]]
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return [value for one in options for value in plain_values(one, document, real, name)]
    if "const" in schema or "enum" in schema:
        return schema.get("enum") or [schema["const"]]
    match schema.get("type"):
        case "null":
            return []
        case "array" if schema["items"].get("type") != "string":
            return [[value] for value in plain_values(schema["items"], document, real, name)]
        case "object":
            properties = schema.get("properties") or {"name": {"type": "string"}}
            each = {key: plain_values(one, document, real, key) for key, one in properties.items()}
            count = max(map(len, each.values()))
            return [{key: of[at % len(of)] for key, of in each.items()} for at in range(count)]
        case kind:
            usual = {"number": 1.0, "integer": 1, "boolean": False, "array": []}.get(kind, "Open")
            return [real.get(name, schema.get("default", usual))]


def with_one_extreme(value):
    if isinstance(value, dict):
        return [{**value, key: odd} for key in value for odd in with_one_extreme(value[key])]
    if isinstance(value, list):
        return [[odd] for odd in with_one_extreme(value[0] if value else "")]
    return EXTREMES.get(type(value), [])


def plain_requests(operation, real):
    """Each as its `path`, `query` and `body`."""
    definition, parts = operation.definition.raw, {}
    for parameter in definition.get("parameters", []):
        part = parts.setdefault(parameter["in"], {"type": "object", "properties": {}})
        part["properties"][parameter["name"]] = parameter["schema"]
    for content in definition.get("requestBody", {}).get("content", {}).values():
        parts["body"] = content["schema"]
    whole = {"type": "object", "properties": parts}
    return plain_values(whole, operation.schema.raw_schema, real) if parts else [{}]


def made_real(value, real):
    if isinstance(value, dict):
        named = {key: real[key] for key in value if key in real and not key.endswith("_s")}
        return {key: made_real(one, real) for key, one in value.items()} | named
    return [made_real(one, real) for one in value] if isinstance(value, list) else value


@pytest.mark.parametrize("role", ["owner", "viewer"])
def test_no_extreme_value_gets_a_server_error(ward, role):
    client, faults, answered = getattr(ward, role), [], set()
    real = real_values(ward)
    for operation in operations_of(client):
        for plain in plain_requests(operation, real):
            for request in [*with_one_extreme(plain), plain]:
                status = send(ward, client, operation, **request)
                if status >= 500:
                    faults.append(f"{operation.label} {request!r:.400}")
                elif status < 300:
                    answered.add(operation.label)
    assert not faults, "\n".join(faults)
    assert {"POST /api/search", "GET /api/cases/{case_id}/pieces/{number}"} <= answered
    assert role == "viewer" or "POST /api/cases/{case_id}/edits" in answered


@pytest.mark.parametrize("role", ["owner", "viewer"])
def test_no_generated_request_gets_a_server_error(ward, role):
    client, faults, real = getattr(ward, role), [], real_values(ward)

    modes = list(GenerationMode) if "TROCAR_FUZZ" in os.environ else [GenerationMode.POSITIVE]
    for operation in operations_of(client):
        cases = st.one_of([operation.as_strategy(mode) for mode in modes])

        @settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck))
        @given(cases, st.sampled_from([real, real, real, {}]))
        def try_out(case, real):
            body = getattr(case.body, "data", case.body) if case.media_type else None
            parts = {"path": case.path_parameters, "query": case.query, "body": body}
            request = {part: made_real(value, real) for part, value in parts.items()}
            if send(ward, client, case.operation, **request) >= 500:
                faults.append(f"{case.operation.label} {request!r:.400}")

        try_out()
    assert not faults, "\n".join(faults)


def send(ward, client, operation, *, path=None, query=None, body=None):
    """The status of the answer. Values go out as they are, even where a client would refuse."""
    address = re.sub(
        r"{(\w+)}", lambda name: escaped((path or {}).get(name[1], "")), operation.path
    )
    pairs = [
        f"{escaped(name)}={escaped(one)}"
        for name, value in (query or {}).items()
        for one in (value if isinstance(value, list) else [value])
    ]
    if isinstance(body, dict) and body.get("version") == LATEST:
        body = {**body, "version": ward.library.edit_state(JANE).version}
    answer = client.request(
        operation.method,
        f"{address}?{'&'.join(pairs)}",
        content=body if isinstance(body, bytes | None) else json.dumps(body),
        headers={"Content-Type": "application/json"},
    )
    if answer.status_code == 500:
        time.sleep(0.05)  # the server closes this connection
    return answer.status_code


def escaped(value):
    return quote(str(value), safe="", errors="surrogatepass")
