"""Advice that names a command, put in terms of the web app where it can do the same."""

from trocar.store.cases import printable

_ON_THE_PAGE = {
    "`trocar outside not-endoscopic`": "the case's Privacy tab",
    "`trocar add --case NAME PART...` or `--each-folder`": (
        "adding them again as the parts of one operation"
    ),
    "`trocar add` some": "add some recordings first",
    "`trocar add` makes one": "add some recordings first",
    "`trocar add` its new place": "add it again from its new place",
    "`trocar remove`": "remove",
    "`trocar labels import` some labels": "label a few cases",
    "`trocar labels import` some": "label a few cases",
    "add some with `trocar labels import`": "label a few cases, or import their labels",
    "`trocar train phases`": "train under Review",
    "`trocar train`": "training",
    "; `trocar labels list` shows all": "",
    "; `trocar cases` and `trocar fields list` show them": "",
    "; `trocar init --rate` sets how often videos are sampled": "",
    "--fps is the rate of": "a rate is for",
    "--quick": "Quick",
    "name one with --case": "name the file after its case",
    "say which with --case": "name the file after its case",
}


def for_the_page(message: str) -> str:
    for in_terminal, on_page in _ON_THE_PAGE.items():
        message = message.replace(in_terminal, on_page)
    return printable(message)
