# Each target sets up what it needs in .venv. Pass options as ARGS: make serve ARGS="--port 8080"
PYTHON ?= python3
BIN := .venv/bin
# Bytecode is cached on first use: most installed modules are never imported, and the tests start many processes.
unexport PYTHONDONTWRITEBYTECODE
INSTALLER := $(BIN)/python -m pip install --no-compile --disable-pip-version-check
INSTALL := $(INSTALLER) --quiet --constraint constraints.txt --editable

.PHONY: serve test lint bench lock

serve: .venv/.installed
	$(BIN)/heelwork serve $(ARGS)

test: lint
	PATH="$(CURDIR)/$(BIN):$$PATH" pytest --numprocesses auto --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench:
	@$(MAKE) --no-print-directory -C bench

# Needs uv.
lock:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --no-header --no-annotate -q -o constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[dev]'
	@touch $@
