"""The routes, a module a topic. A route's router says which roles have it."""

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

_FOR_ANYONE = [
    topic.for_anyone for topic in (library, live, cases, media, search, find, teaching, compare)
]
_FOR_OWNER = [
    topic.for_owner
    for topic in (
        library,
        live,
        cases,
        media,
        labels,
        boxes,
        tags,
        teaching,
        compare,
        procedures,
        jobs,
    )
]
ROUTERS = {"viewer": _FOR_ANYONE, "owner": _FOR_ANYONE + _FOR_OWNER}
