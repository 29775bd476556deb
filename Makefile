PYTHON ?= python3
BIN := .venv/bin

# Read by the shell rather than pasted in by make, so that any folder name stays a name.
export VIDEOS

.PHONY: run test lint

run: .venv/.installed
	$(BIN)/trocar serve $${VIDEOS:+--add "$$VIDEOS"}

test: .venv/.installed-dev
	command -v chromium || $(BIN)/playwright install chromium || echo "No browser: its tests are skipped."
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.installed-dev: .venv/.installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
