"""Which of the page's scripts `make lint` checks."""

from trocar.web.routes.library import STATIC

# Those of the first release, which have no types. Add none.
UNTYPED = """
app parts/api parts/dom parts/export parts/format parts/icons parts/jobs parts/keys
parts/library parts/moments parts/pieces parts/player parts/shell parts/spans parts/timeline
parts/timeline_drawing views/adding views/case views/case_details views/case_notes
views/case_outside views/case_phases views/case_state views/cases views/collections
views/compare views/notes views/review views/search views/side_by_side
"""


def test_every_new_script_asks_to_be_checked():
    unchecked = {
        file.relative_to(STATIC).with_suffix("").as_posix()
        for file in STATIC.rglob("*.js")
        if not file.read_text(encoding="utf-8").startswith("// @ts-check\n")
    }
    assert unchecked == set(UNTYPED.split())
