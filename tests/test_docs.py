import inspect
import re
import shlex
from pathlib import Path

from typer.main import get_command

from tests.operations import operation
from trocar import Library
from trocar.cli import app
from trocar.web.routes import ROUTERS

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
PYTHON_PAGE = (ROOT / "docs" / "scripts.md").read_text(encoding="utf-8")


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


def test_every_verb_has_a_docstring():
    verbs = inspect.getmembers(Library, inspect.isfunction)
    assert [name for name, verb in verbs if not verb.__doc__] == []


def test_every_command_and_parameter_has_help():
    def lacking(command, name):
        if not command.help:
            yield name
        yield from (f"{name} {one.name}" for one in command.params if not one.help)
        for word, inner in getattr(command, "commands", {}).items():
            yield from lacking(inner, f"{name} {word}")

    assert list(lacking(get_command(app), "trocar")) == []


def test_every_route_is_described():
    """FastAPI makes up a summary from a function's name, so this asks for its docstring."""
    routes = [route for router in ROUTERS["admin"] for route in router.routes]
    assert [one.path for one in routes if one.include_in_schema and not one.description] == []


def test_the_command_lines_parse():
    """Each `trocar ...` in a block of code or in backticks. The latter may leave out arguments."""
    checked, wrong = 0, []
    for page in PAGES:
        text = page.read_text(encoding="utf-8").replace("\\\n", "")
        blocks = "".join(re.findall(r"```(?:sh|ini|powershell)\n(.*?)```", text, re.DOTALL))
        whole = re.findall(r"(?:^|bin/|Scripts\\)trocar (.*)", blocks, re.MULTILINE)
        for line in [*whole, *re.findall(r"`trocar ([^`]*)`", text)]:
            if "COMMAND" in line or "..." in line:
                continue
            checked += 1
            try:
                parse(get_command(app), shlex.split(line, comments=True))
            except Exception as error:
                if line in whole or not re.match("Missing|.* requires an", error.format_message()):
                    wrong.append(f"{page.name}: trocar {line}: {error.format_message()}")
    assert (wrong, checked > 50) == ([], True)


def parse(command, words):
    """Read a command line as `trocar` does, and run nothing."""
    words = [word for word in words if word != "--help"]
    while words and words[0] in getattr(command, "commands", {}):
        command = command.commands[words.pop(0)]
    if hasattr(command, "commands"):
        assert all(word.startswith("-") for word in words), f"no command is called {words[0]}"
    if words or not command.no_args_is_help:
        command.make_context("trocar", words)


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
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
