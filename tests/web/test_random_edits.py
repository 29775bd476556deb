"""Seeded random edits through the page's own calls, with times as the page sends them."""

import os
import random
from itertools import pairwise

import pytest

from tests.operations import PHASES
from tests.serving import client_of, serving
from trocar import Span
from trocar.library.aliases import alias_of
from trocar.privacy.stretches import without

SLIVER_S = 0.09
SEEDS = range(int(os.environ.get("TROCAR_FUZZ", "4")))


class Page:
    """One user's case screen."""

    def __init__(self, client, path):
        self.client, self.path = client, path
        self.reload()

    def reload(self):
        self.case = self.client.get(self.path).json()

    @property
    def spans(self):
        return [span for span in self.case["phases"] if not span["is_open"]]

    @property
    def rows(self):
        """As the list of phases has them: start, end, label."""
        rows = []
        for before, span in pairwise([None, *self.spans]):
            goes_on = before and touch(before, span) and not are_alike(before, span)
            rows.append(
                (rows.pop()[0] if goes_on else span["start_s"], span["end_s"], span["label"])
            )
        return rows

    def send(self, change):
        body = {"change": change, "version": self.case["version"]}
        answer = self.client.post(f"{self.path}/edits", json=body)
        assert answer.status_code in (200, 400), answer.text
        if answer.is_success:
            self.case = answer.json()
        return answer


def touch(first, second):
    return (first["end_s"], first["label"]) == (second["start_s"], second["label"])


def are_alike(first, second):
    return touch(first, second) and first["source"] == second["source"]


def persons(case):
    own = (s for s in case["phases"] if s["source"] == "person" and not s["is_open"])
    return [Span(s["start_s"], s["end_s"], s["label"]) for s in own]


def random_edit(page, rng):
    """A change, and the stretch that its user chooses to label by it."""
    duration_s, rows = page.case["duration_s"], page.rows
    marks = [span for span in page.case["phases"] if span["is_open"]]
    edges_s = [time_s for row in rows for time_s in row[:2]] + [m["start_s"] for m in marks]

    def playhead():
        """Anywhere; or on an edge, give or take a player's rounding or a frame."""
        miss_s = rng.choice([0, 0.0004, -0.0004, 0.001, -0.001, 0.04, -0.04])
        is_near = edges_s and rng.random() < 0.5
        time_s = rng.choice(edges_s) + miss_s if is_near else rng.uniform(0, duration_s)
        return min(max(time_s, 0), duration_s - 0.003)

    label, at_s = rng.choice(PHASES), playhead()
    kinds = ["mark", "mark", "end", "fill", "drag", "drag", "merge", "rename", "delete", "split"]
    kind = rng.choice([*kinds, "unmark"]) if rows else "fill"
    start_s, end_s, _ = rng.choice(rows) if rows else (0, 0, None)
    if kind in ("mark", "end"):
        begun_s = max((m["start_s"] for m in marks if m["start_s"] <= at_s + 0.1), default=at_s)
        change = {"kind": "mark", "time_s": at_s, "label": label if kind == "mark" else None}
        return change, (begun_s, at_s)
    if kind == "fill":
        start_s = round(min(at_s, duration_s - 1), 3)
        end_s = round(min(start_s + rng.uniform(0.5, 9), duration_s), 3)
    if kind in ("fill", "rename"):
        return {"kind": "paint", "start_s": start_s, "end_s": end_s, "label": label}, (
            start_s,
            end_s,
        )
    if kind == "drag":
        edge_s = rng.choice(edges_s)
        return {"kind": "move", "time_s": edge_s, "to_s": at_s}, sorted((edge_s, at_s))
    if kind == "merge":
        following = next((row for row in rows if row[0] == end_s), None)
        is_relabelled = following and (start_s, end_s, following[2]) not in rows
        chosen_s = following[:2] if is_relabelled else (0, 0)
        return {"kind": "merge", "time_s": (start_s + end_s) / 2}, chosen_s
    if kind == "split":
        return {"kind": "split", "time_s": at_s}, (0, 0)
    if kind == "unmark" and marks:
        start_s, end_s = marks[0]["start_s"], marks[0]["end_s"]
    return {"kind": "paint", "start_s": start_s, "end_s": end_s, "label": None}, (0, 0)


def assert_tidy(page):
    assert all(span["end_s"] - span["start_s"] >= SLIVER_S for span in page.spans)
    assert all(first["end_s"] <= second["start_s"] for first, second in pairwise(page.spans))


def seams(page):
    return {second["start_s"] for first, second in pairwise(page.spans) if are_alike(first, second)}


@pytest.fixture
def pages(trained):
    path = f"/api/cases/{alias_of(trained.case('unlabelled'))}"
    tokens = [trained.add_user(f"editor-{n}", role="editor", token=True).token for n in (1, 2)]
    with (
        serving(trained) as server,
        client_of(f"{server.url}?token={tokens[0]}") as first,
        client_of(f"{server.url}?token={tokens[1]}") as second,
    ):
        yield Page(first, path), Page(second, path)


def test_random_edits_leave_a_tidy_timeline_and_undo_exactly(pages):
    page = pages[0]
    for seed in SEEDS:
        rng, states = random.Random(seed), [page.case]
        for _ in range(25):
            change, (from_s, to_s) = random_edit(page, rng)
            before, cuts_s = page.case, seams(page)
            page.send(change)
            assert_tidy(page)
            # Only a split parts two spans that are alike, though its cut can be dragged.
            new_cuts_s = seams(page) - cuts_s
            is_cut = change["kind"] == "split" or (
                change["kind"] == "move" and change["time_s"] in cuts_s
            )
            assert len(new_cuts_s) <= is_cut, (seed, change)
            chosen = [Span(max(from_s - 0.2, 0), to_s + 0.2)] if from_s < to_s else []
            gained = without(persons(page.case), [*persons(before), *chosen])
            assert not gained, (seed, change)
            if page.case["version"] != before["version"]:
                states.append(page.case)
        assert len(states) > 10
        for step, wanted in [("undo", states[-2]), ("redo", states[-1])]:
            page.send({"kind": step})
            assert page.case["phases"] == wanted["phases"]
        for wanted in reversed(states[:-1]):
            page.send({"kind": "undo"})
            assert page.case["phases"] == wanted["phases"], seed
        assert not page.case["can_undo"]


def test_no_undo_takes_back_a_second_that_a_colleague_labelled(pages):
    def labelled_by(case, author):
        own = [a for a in case["authors"] if (a["track"], a["author"]) == ("phase", author)]
        others = without(persons(case), (Span(a["start_s"], a["end_s"]) for a in own))
        return without(persons(case), others).joined()

    outcomes = set()
    for seed in SEEDS:
        rng = random.Random(seed)
        for _ in range(25):
            turn = rng.randrange(2)
            page, colleague = pages[turn], f"editor-{2 - turn}"
            if rng.random() < 0.6:
                page.reload()
                page.send(random_edit(page, rng)[0])
                continue
            before = page.client.get(page.path).json()
            step = rng.choice(["undo", "undo", "redo"])
            answer = page.send({"kind": step})  # even if the page is stale
            outcomes.add("done" if answer.is_success else colleague in answer.text)
            if answer.is_success and step == "undo":  # a redo paints over what the edit did
                kept = labelled_by(page.case, colleague)
                for span in labelled_by(before, colleague):
                    assert not without([span], (s for s in kept if s.label == span.label)), seed
                assert_tidy(page)
    assert {"done", True} <= outcomes  # some were done, and some refused with the colleague's name
