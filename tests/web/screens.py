"""Every screen of the page, how to get there, and what can be measured on it."""

import re
from dataclasses import dataclass
from pathlib import Path

from trocar.web.routes.library import STATIC

AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
PHONE = {"width": 390, "height": 844}
PHONE_ON_ITS_SIDE = {"width": 844, "height": 390}
LAPTOP = {"width": 1366, "height": 650}
FOLDED_BEHIND = {"Rename phases": "More actions", "Share with trainees": "More", "Keys": "More"}


@dataclass(frozen=True)
class Screen:
    address: str
    ready: str  # a selector that is on screen once it has loaded
    presses: tuple[str, ...] = ()  # the buttons that lead there from the address
    is_for_trainees: bool = False

    @property
    def name(self):
        return " > ".join([self.address, *self.presses])


def screens(case, other, *, collection, word):
    """Given two cases' aliases, a collection's id, and a word that Find has hits for."""
    at = f"case/{case}?t=5"
    return [
        Screen("library", ".case-card", is_for_trainees=True),
        Screen("library", "dialog .drop-zone", ("Add recordings",)),
        Screen("library", "dialog li", ("Rename phases",)),
        Screen("library", "dialog input", ("Share with trainees",)),
        Screen(at, ".span-list li", is_for_trainees=True),
        Screen(at, "dialog select", ("Export",)),
        Screen(at, "dialog .keys", ("Keys",)),
        Screen(at, "dialog .history li", ("History",)),
        Screen(at, ".presence-list li", ("Tools",), is_for_trainees=True),
        Screen(at, ".note-list li", ("Notes",), is_for_trainees=True),
        Screen(at, ".panel", ("Privacy",)),
        Screen(at, ".facts", ("Details",), is_for_trainees=True),
        Screen("search", ".drop-zone", is_for_trainees=True),
        Screen(f"search?name={word}", ".moment", is_for_trainees=True),
        Screen(f"search?case={case}&start=2&end=6", ".moment", is_for_trainees=True),
        Screen("collections", ".case-card", is_for_trainees=True),
        Screen(f"collections/{collection}", ".moment", is_for_trainees=True),
        Screen("notes", ".case-row", is_for_trainees=True),
        Screen("review", ".case-row"),
        Screen(f"compare?case={case}&by=surgeon&against=number", ".trend"),
        Screen(f"side?first={case}&second={other}", ".ribbon-slider", is_for_trainees=True),
        Screen("live", ".live-big", is_for_trainees=True),
        Screen("admin/people", ".people li"),
        Screen("admin/people", "dialog select", ("Invite someone",)),
        Screen("admin/audit", ".events li"),
        Screen("admin/retention", ".admin-fields"),
        Screen("admin/backup", ".card"),
    ]


def routes():
    """The addresses that the page's two routers know, read from their tables."""

    def keys(file, table):
        source = (STATIC / file).read_text(encoding="utf-8")
        rows = re.search(rf"^const {table} = {{$(.*?)^}};", source, re.DOTALL | re.MULTILINE)[1]
        return set(re.findall(r'^  "?([\w-]+)"?:', rows, re.MULTILINE))

    tabs = {f"admin/{name}" for name in keys("views/admin.js", "SCREENS")}
    return keys("app.js", "VIEWS") - {"admin"} | tabs


def visit(page, screen):
    """Shows it anew, even if its address is the present one."""
    page.evaluate(_GO, screen.address)
    page.locator(".view > *").first.wait_for(state="attached")
    is_phone = page.viewport_size in (PHONE, PHONE_ON_ITS_SIDE)
    for name in screen.presses:
        for each in (FOLDED_BEHIND[name], name) if is_phone and name in FOLDED_BEHIND else (name,):
            page.get_by_role("button", name=each, exact=True).click()
    page.locator(f"{screen.ready} >> visible=true").first.wait_for()


_GO = """(address) => {
    const oldURL = location.href;
    history.replaceState(null, "", `#/${address}`);
    dispatchEvent(new HashChangeEvent("hashchange", { oldURL }));
}"""

_SERIOUS = """async () => {
    const { violations } = await axe.run({ resultTypes: ["violations"], preload: false });
    return violations.filter(({ impact }) => ["serious", "critical"].includes(impact))
        .map(({ id, nodes }) => `${id}: ${nodes[0].target} (${nodes[0].failureSummary})`);
}"""

_MISFITS = """() => {
    const scope = document.querySelector("dialog[open]") ?? document.body;
    const nameOf = (element) =>
        `${element.localName}.${element.className} "${element.ariaLabel ?? element.innerText}"`;
    const faults = [];
    for (const pane of [scope, ...scope.querySelectorAll(".view, .dialog-body, .panel, .scrolls")])
        if (pane.scrollWidth > pane.clientWidth + 1) faults.push(`overflows: ${pane.className}`);
    for (const element of scope.querySelectorAll("a, button, select, input")) {
        const box = (element.closest("label") ?? element).getBoundingClientRect();
        if (!box.width || element.closest("svg, p")) continue;  // dots, and links in a sentence
        if (box.left < -1 || box.right > innerWidth + 1) faults.push(`cut off: ${nameOf(element)}`);
        if (Math.min(box.width, box.height) < 36) faults.push(`small: ${nameOf(element)}`);
    }
    for (const entry of scope.querySelectorAll("#bar nav > *")) {
        const { x, y, width, height } = entry.getBoundingClientRect();
        if (width && !entry.contains(document.elementFromPoint(x + width / 2, y + height / 2)))
            faults.push(`out of reach: ${nameOf(entry)}`);
    }
    return [...new Set(faults)];
}"""


def serious_findings(page):
    """What axe finds serious or critical. It is evaluated: the page admits no other script."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text(encoding="utf-8"))
    return page.evaluate(_SERIOUS)


def misfits(page):
    """What overflows sideways, is cut off, is too small for a finger, or covers the menu."""
    return page.evaluate(_MISFITS)
