PYTHON ?= python3
NEWEST_PYTHON ?= 3.14
TESTS ?= tests
BIN := .venv/bin
IN_PARALLEL := -n auto --maxprocesses 4 --dist loadfile
WITHOUT_HEAVY := --excludes tests/heavy-packages.txt
NPM_INSTALL := npm install --silent --no-package-lock --ignore-scripts

# Read by the shell rather than pasted in by make, so that any folder name stays a name.
export VIDEOS
# Many tests start a process, and each would compile the source anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-newest test-lowest lint lint-js

run: .venv/.installed
	$(BIN)/trocar serve $${VIDEOS:+--add "$$VIDEOS"}

test: .venv/.installed-dev
	command -v chromium || $(BIN)/playwright install chromium || echo "No browser: its tests are skipped."
	$(NPM_INSTALL) || echo "No axe-core: the test of accessibility is skipped."
	OMP_NUM_THREADS=1 $(BIN)/pytest $(IN_PARALLEL)

# These two leave out PyTorch and the browsers, and use the tiny encoder that `make test` cached.
test-newest: .venv/.installed-dev
	$(BIN)/uv venv --quiet --clear --python $(NEWEST_PYTHON) .venv/newest
	$(BIN)/uv pip install --quiet --python .venv/newest --compile-bytecode $(WITHOUT_HEAVY) \
		--upgrade --editable '.[dev]'
	OMP_NUM_THREADS=1 .venv/newest/bin/pytest $(IN_PARALLEL) $(TESTS)

test-lowest: .venv/.installed-dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/lowest
	$(BIN)/uv pip compile --quiet --python .venv/lowest $(WITHOUT_HEAVY) --extra cluster \
		--resolution lowest-direct pyproject.toml --output-file .venv/lowest/versions.txt
	$(BIN)/uv pip install --quiet --python .venv/lowest --compile-bytecode $(WITHOUT_HEAVY) \
		--constraints .venv/lowest/versions.txt --editable '.[dev]'
	OMP_NUM_THREADS=1 .venv/lowest/bin/pytest $(IN_PARALLEL) $(TESTS)

lint: .venv/.installed-dev lint-js
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-js:
	$(NPM_INSTALL)
	npx --no-install oxlint --deny-warnings $$(grep -rlx '// @ts-check' src/trocar/web/static)
	npx --no-install tsc

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.installed-dev: .venv/.installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
