import inspect
import re
from pathlib import Path

from tests.operations import operation
from trocar import Library

ROOT = Path(__file__).parents[1]
PYTHON_PAGE = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")


def test_the_python_examples_run(library, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for folder in ("recordings", "annotations"):
        Path(folder).mkdir()
    for seed, case in enumerate(["video01", "video03"]):
        truth = operation(Path(f"recordings/{case}.mp4"), seed=seed)
    rows = [f"{span.label},{span.start_s},{span.end_s}" for span in truth]
    Path("annotations/video01.csv").write_text("\n".join(["phase,start,end", *rows]))

    exec("\n".join(re.findall(r"```python\n(.*?)```", PYTHON_PAGE, re.DOTALL)), {})

    assert "Dissect began at" in capsys.readouterr().out
    assert Path("talk.mp4").stat().st_size > 1000


def test_the_python_page_lists_exactly_the_public_verbs():
    table = PYTHON_PAGE.partition("## Verbs")[2].strip().partition("\n\n")[0]
    verbs = {name for name, _ in inspect.getmembers(Library, inspect.isfunction) if name[0] != "_"}
    assert set(re.findall(r"`(\w+)`", table)) == verbs


def test_help_shows_each_verb_as_a_method():
    for _, verb in inspect.getmembers(Library, inspect.isfunction):
        parameters = list(inspect.signature(verb).parameters)
        assert (parameters[0], "store" in parameters) == ("self", False)


def test_the_architecture_maps_exactly_the_folders():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    source = ROOT / "src" / "trocar"
    files = (file for ending in ("py", "js", "css") for file in source.rglob(f"*.{ending}"))
    folders = {file.parent.relative_to(source).as_posix() for file in files} - {"."}
    assert set(re.findall(r"^\| `([\w/]+)/` \|", page, re.MULTILINE)) == folders


def test_links_between_pages_lead_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
