"""The routes, a module a topic. A route's router says which roles have it.

A topic has any of three routers: `for_anyone`, `for_editors` (and admins), and `for_admins`.
"""

from fastapi import APIRouter

from trocar.access.roles import Role
from trocar.web.routes import (
    boxes,
    cases,
    compare,
    find,
    jobs,
    labels,
    library,
    live,
    media,
    procedures,
    search,
    tags,
    teaching,
)

_TOPICS = (
    library,
    live,
    cases,
    media,
    search,
    find,
    labels,
    boxes,
    tags,
    teaching,
    compare,
    procedures,
    jobs,
)


def _routers(*names: str) -> list[APIRouter]:
    return [getattr(topic, name) for name in names for topic in _TOPICS if hasattr(topic, name)]


ROUTERS: dict[Role, list[APIRouter]] = {
    "viewer": _routers("for_anyone"),
    "editor": _routers("for_anyone", "for_editors"),
    "admin": _routers("for_anyone", "for_editors", "for_admins"),
}
