"""The routes, a module a topic. A route's router says which roles have it.

A topic has any of these routers: `for_strangers`, `for_anyone` who is signed in, `for_editors`
and `for_admins`. Each role also has those before its own.
"""

from fastapi import APIRouter

from trocar.roles import Role
from trocar.web.routes import (
    arrays,
    audit,
    boxes,
    cases,
    compare,
    find,
    history,
    jobs,
    labels,
    library,
    live,
    media,
    naming,
    procedures,
    retention,
    search,
    session,
    tags,
    teaching,
    upkeep,
    users,
)

_TOPICS = (
    library,
    live,
    cases,
    media,
    search,
    find,
    labels,
    history,
    boxes,
    tags,
    teaching,
    compare,
    procedures,
    jobs,
    naming,
    upkeep,
    session,
    users,
    audit,
    retention,
    arrays,
)


def _routers(*names: str) -> list[APIRouter]:
    return [getattr(topic, name) for name in names for topic in _TOPICS if hasattr(topic, name)]


ROUTERS: dict[Role | None, list[APIRouter]] = {
    None: _routers("for_strangers"),
    "viewer": _routers("for_anyone", "for_strangers"),
    "editor": _routers("for_anyone", "for_editors", "for_strangers"),
    "admin": _routers("for_anyone", "for_editors", "for_admins", "for_strangers"),
}
