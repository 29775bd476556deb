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

    @property
    def name(self):
        return " > ".join([self.address, *self.presses])


def screens(case, other, *, collection, word):
    """Given two cases' aliases, a collection's id, and a word that Find has hits for."""
    at = f"case/{case}?t=5"
    return [
        Screen("library", ".case-card"),
        Screen("library", "dialog .drop-zone", ("Add recordings",)),
        Screen("library", "dialog li", ("Rename phases",)),
        Screen("library", "dialog input", ("Share with trainees",)),
        Screen(at, ".span-list li"),
        Screen(at, "dialog select", ("Export",)),
        Screen(at, "dialog .keys", ("Keys",)),
        Screen(at, "dialog .history li", ("History",)),
        Screen(at, ".presence-list li", ("Tools",)),
        Screen(at, ".note-list li", ("Notes",)),
        Screen(at, "dialog textarea", ("Notes", "Pin a note here")),
        Screen(at, ".panel", ("Privacy",)),
        Screen(at, ".facts", ("Details",)),
        Screen("search", ".drop-zone"),
        Screen(f"search?name={word}", ".moment"),
        Screen(f"search?case={case}&start=2&end=6", ".moment"),
        Screen("collections", ".case-card"),
        Screen(f"collections/{collection}", ".moment"),
        Screen("notes", ".case-row"),
        Screen("review", ".case-row"),
        Screen(f"compare?case={case}&by=surgeon&against=number", ".trend"),
        Screen(f"side?first={case}&second={other}", ".ribbon-slider"),
        Screen("live", ".live-big"),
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
    page.evaluate(_GO, screen.address)
    page.locator(".view > *").first.wait_for(state="attached")
    is_phone = page.viewport_size in (PHONE, PHONE_ON_ITS_SIDE)
    for name in screen.presses:
        for each in (FOLDED_BEHIND[name], name) if is_phone and name in FOLDED_BEHIND else (name,):
            page.get_by_role("button", name=each, exact=True).click()
    page.locator(f"{screen.ready} >> visible=true").first.wait_for()


_GO = """(address) => {
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    if (location.hash === `#/${address}`) return;
    const oldURL = location.href;  // announced at once, so that the last view is gone on return
    history.replaceState(null, "", `#/${address}`);
    dispatchEvent(new HashChangeEvent("hashchange", { oldURL }));
}"""

_SERIOUS = """async () => {
    const isSerious = ({ impact }) => ["serious", "critical"].includes(impact);
    // The rules for lesser findings take much of the time.
    const slight = axe._audit.rules.filter((rule) => rule.impact && !isSerious(rule));
    const rules = Object.fromEntries(slight.map(({ id }) => [id, { enabled: false }]));
    const { violations } = await axe.run({ rules, resultTypes: ["violations"], preload: false });
    return violations.filter(isSerious)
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
    for (const list of [".case-row", ".case-card", ".moment", ".span-list li"]) {
        const [a, b] = [...scope.querySelectorAll(list)].map((one) => one.getBoundingClientRect());
        if (b && b.left < a.right - 1 && b.top < a.bottom - 1) faults.push(`overlap: ${list}`);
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
    """What overflows, is cut off, overlaps, is too small for a finger, or covers the menu."""
    return page.evaluate(_MISFITS)
