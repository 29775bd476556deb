"""Messages name no command; their codes reach each interface's advice."""

import ast
import pickle
import re
from functools import cache
from pathlib import Path
from string import Formatter
from types import SimpleNamespace

import pytest

import trocar
from trocar.cli.advice import ADVICE, quoted
from trocar.cli.terminal import as_text
from trocar.errors import UsageError, reworded

SOURCE = Path(trocar.__file__).parent
COMMAND_OR_FLAG = re.compile(r"\btrocar (?!sketch)[a-z]+|(?<![\w-])--[a-z]")  # one is a hash's seed


@cache
def nodes_outside_cli():
    return [
        (file.relative_to(SOURCE).as_posix(), node)
        for file in SOURCE.rglob("*.py")
        if SOURCE / "cli" not in file.parents
        for node in ast.walk(ast.parse(file.read_bytes()))
    ]


def coded_calls():
    """For each call that gives a code, that code and the names of its values."""
    for _, node in nodes_outside_cli():
        given = {one.arg: one.value for one in getattr(node, "keywords", ())}
        if isinstance(given.get("code"), ast.Constant):
            yield given["code"].value, set(given) - {"code"}


def test_no_text_outside_the_command_line_names_a_command_or_a_flag():
    docstrings = {node.value for _, node in nodes_outside_cli() if isinstance(node, ast.Expr)}
    assert not [
        f"{file}:{node.lineno}"
        for file, node in nodes_outside_cli()
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        if node not in docstrings and COMMAND_OR_FLAG.search(node.value)
    ]


def test_every_code_with_advice_is_raised_with_the_values_that_it_needs():
    page = (SOURCE / "web/static/parts/advice.js").read_text(encoding="utf-8")
    on_the_page = set(re.findall(r"^  (\w+):", page, re.MULTILINE))
    assert on_the_page
    assert on_the_page | set(ADVICE) <= {code for code, _ in coded_calls()}
    for code, values in coded_calls():
        assert {name for _, name, _, _ in Formatter().parse(ADVICE.get(code, "")) if name} <= values


def test_no_text_on_the_page_or_sent_to_it_sends_its_reader_to_a_terminal():
    style_property = re.compile(r"""var\(--|["'`]--[\w-]+["'`][:)]|Value\(.--""")
    texts = {
        f"{file.name}:{number}": style_property.sub("", line)
        for ending in ("js", "html")
        for file in (SOURCE / "web/static").rglob(f"*.{ending}")
        for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1)
        if not line.lstrip().startswith(("//", "/*", "*"))
    }
    docstrings = {node.value for _, node in nodes_outside_cli() if isinstance(node, ast.Expr)}
    texts |= {
        f"{file}:{node.lineno}:{node.col_offset}": node.value
        for file, node in nodes_outside_cli()
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings
    }
    assert len(texts) > 5000
    typed = re.compile(rf"{COMMAND_OR_FLAG.pattern}|\b(terminal|command)\b")
    assert [place for place, text in texts.items() if typed.search(text)] == []


def test_a_code_outlasts_another_process_and_another_wording():
    error = UsageError("replaced", code="labels_replaced", case="Doe $x", revision=3)
    error = pickle.loads(pickle.dumps(error))
    assert (str(error), error.code) == ("replaced", "labels_replaced")
    assert as_text(reworded(error, f"a.csv: {error}")) == (
        "a.csv: replaced; `trocar labels restore 'Doe $x' --revision 3` brings them back"
    )


@pytest.mark.parametrize(
    ("platform", "word", "typed"),
    [
        ("linux", "/home/a b", "'/home/a b'"),
        ("win32", r"C:\Users\Jörg\demo", r"C:\Users\Jörg\demo"),
        ("win32", r"C:\Users\R & O'Neil", r""" "C:\Users\R & O'Neil" """.strip()),
        ("win32", "O'Neil $x", "'O''Neil $x'"),
    ],
)
def test_a_word_is_quoted_for_the_shells_of_the_system(platform, word, typed, monkeypatch):
    monkeypatch.setattr("trocar.cli.advice.sys", SimpleNamespace(platform=platform))
    assert quoted(word) == typed
