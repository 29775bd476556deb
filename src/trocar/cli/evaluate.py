"""`evaluate`, which groups one command a task."""

import typer

from trocar.cli import evaluate_phases, evaluate_search

app = typer.Typer()
tasks = typer.Typer(no_args_is_help=True, help="Cross-validate on the library's labels.")
tasks.add_typer(evaluate_phases.app)
tasks.add_typer(evaluate_search.app)
app.add_typer(tasks, name="evaluate")
