"""Clients that browse and search as the page does, pausing about a second between actions."""

import json
import math
import random
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from http.cookies import SimpleCookie
from typing import Any
from urllib.parse import urlsplit

import numpy as np

PICTURES_IN_SIGHT = 12
MOMENT_S = 10


class Client:
    def __init__(self, url: str) -> None:
        """`url` holds a token, or is an invitation, which is accepted as a browser would."""
        address = urlsplit(url)
        self._connection = HTTPConnection(address.netloc)
        token = address.query.removeprefix("token=")
        self._headers = {"Content-Type": "application/json"}
        if address.fragment:
            self._headers["Cookie"] = self._accept(address.fragment)
        else:
            self._headers["Authorization"] = f"Bearer {token}"
        self.times_s: dict[str, list[float]] = defaultdict(list)

    def _accept(self, invitation: str) -> str:
        body = json.dumps({"invitation": invitation, "password": "four quite plain words"})
        self._connection.request("PUT", "/api/invitation", body, self._headers)
        answer, cookies = self._connection.getresponse(), SimpleCookie()
        answer.read()
        for line in answer.headers.get_all("Set-Cookie"):
            cookies.load(line)
        return "; ".join(f"{name}={cookie.value}" for name, cookie in cookies.items())

    def ask(self, path: str, body: object = None, *, kind: str = "") -> Any:
        """Raises on any answer but success."""
        began = time.perf_counter()
        method, sent = ("POST", json.dumps(body).encode()) if body else ("GET", None)
        self._connection.request(method, path, sent, self._headers)
        answer = self._connection.getresponse()
        content = answer.read()
        self.times_s[kind].append(time.perf_counter() - began)
        if answer.status >= 300:
            raise RuntimeError(f"{path}: {answer.status} {content[:200]!r}")
        return json.loads(content) if "json" in answer.headers["Content-Type"] else content

    def look_at(self, moments: list[tuple[str, float]]) -> None:
        for case_id, time_s in moments[:PICTURES_IN_SIGHT]:
            self.ask(f"/api/cases/{case_id}/picture?t={time_s}", kind="picture")


def run_crowd(crowd: list[Client], *, duration_s: float = math.inf, rounds: int = 10**9) -> int:
    """Print the times of their requests, and return how many they made.

    Given `rounds`, they make the same requests every time.
    """
    until = time.perf_counter() + duration_s

    def browse(number: int) -> None:
        client, chance = crowd[number], random.Random(number)

        def pause() -> bool:
            time.sleep(chance.uniform(0.5, 1.5))
            return time.perf_counter() < until

        client.times_s.clear()
        for _ in range(rounds):
            if not pause():
                break
            cases = client.ask("/api/cases?limit=48", kind="library")["cases"]
            client.look_at([(case["id"], case["duration_s"] / 2) for case in cases])
            pause()
            case = client.ask(f"/api/cases/{chance.choice(cases)['id']}", kind="case")
            length_s = min(MOMENT_S, case["duration_s"])
            times_s = np.linspace(0, case["duration_s"] - length_s, PICTURES_IN_SIGHT).tolist()
            client.look_at([(case["id"], time_s) for time_s in times_s])
            pause()
            start_s = chance.choice(times_s)
            moment = {"case_id": case["id"], "start_s": start_s, "end_s": start_s + length_s}
            hits = client.ask("/api/search", {"moment": moment}, kind="search")["hits"]
            client.look_at([(hit["case_id"], (hit["start_s"] + hit["end_s"]) / 2) for hit in hits])
            if chance.random() < 0.3 and pause():
                client.ask("/api/compare", kind="compare")

    with ThreadPoolExecutor(len(crowd)) as pool:
        list(pool.map(browse, range(len(crowd))))
    kinds = ["library", "case", "search", "compare", "picture"]
    print(f"{'':10}{'requests':>9}{'median':>9}{'95th':>9}{'longest':>9}")
    for name, chosen in [*((kind, [kind]) for kind in kinds), ("all", kinds)]:
        times_s = [each for client in crowd for kind in chosen for each in client.times_s[kind]]
        ranked_s = np.percentile(times_s, [50, 95, 100]) if times_s else []
        figures = "".join(f"{each:7.3f} s" for each in ranked_s)
        print(f"{name:10}{len(times_s):9}{figures}")
    return len(times_s)
