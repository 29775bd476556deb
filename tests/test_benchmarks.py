"""The table of timings must not fall behind the product."""

import inspect
import re

import typer

from benchmarks.sizes_jobs import ELSEWHERE, JOBS
from tests.serving import client_of, serving
from trocar import Library
from trocar.cli import app


def test_every_verb_is_timed():
    verbs = {name for name, _ in inspect.getmembers(Library, inspect.isfunction) if name[0] != "_"}
    timed = {name for job in JOBS for name in re.findall(r"(?:^|, )(\w+)(?:\(|$)", job.verb)}
    assert verbs - timed - set(ELSEWHERE) == set()


def test_every_command_is_timed():
    def names(command, path=""):
        below = getattr(command, "commands", {}).items()
        return [name for key, each in below for name in names(each, f"{path}{key} ")] or [path]

    lines = [f"{line} " for job in JOBS for line in [*job.command.split(" ; "), *ELSEWHERE]]
    commands = names(typer.main.get_command(app))
    assert [name for name in commands if not any(line.startswith(name) for line in lines)] == []


def test_every_route_is_timed(library):
    with serving(library) as server, client_of(server.owner_url) as client:
        paths = client.get("/openapi.json").json()["paths"]
    timed = " ; ".join(job.route for job in JOBS)
    routes = [f"{method.upper()} {path}" for path, methods in paths.items() for method in methods]
    patterns = {route: re.sub(r"{\w+}", r"[^/ ]+", route) + r"($|[ ?])" for route in routes}
    assert len(routes) > 30
    assert [route for route in routes if not re.search(patterns[route], timed)] == []
