# Each target sets up what it needs in .venv. Pass options as ARGS: make serve ARGS="--port 8080"
PYTHON ?= python3
BIN := .venv/bin
# Bytecode is cached on first use: most installed modules are never imported, and the tests start many processes.
unexport PYTHONDONTWRITEBYTECODE
INSTALLER := $(BIN)/python -m pip install --no-compile --disable-pip-version-check
INSTALL := $(INSTALLER) --quiet --constraint constraints.txt --editable

.PHONY: chat serve test firefox lint bench lock lowest

serve: .venv/.installed
	$(BIN)/heelwork serve $(ARGS)

chat: .venv/.installed
	$(BIN)/heelwork chat $(ARGS)

test: lint
	PATH="$(CURDIR)/$(BIN):$$PATH" pytest --numprocesses auto --dist loadfile --no-loadscope-reorder $(ARGS)

# Playwright 1.65 and later send a command that Firefox 157 does not know.
TEST_FIREFOX ?= firefox-esr
firefox: .venv/.installed-dev
	test -d .venv/for-firefox || $(INSTALLER) --quiet --target .venv/for-firefox 'playwright==1.64.1'
	TEST_FIREFOX=$(TEST_FIREFOX) PYTHONPATH=.venv/for-firefox $(BIN)/pytest $(or $(ARGS),tests/web)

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

# Needs uv. The tests are those that need no tool with lower bounds of its own.
LOWEST := .venv-lowest
LOWEST_TESTS := tests/http/test_oauth.py tests/http/test_support.py tests/values tests/authoring/test_translations.py \
	flows tests/loading tests/steps/test_http_requests.py tests/stores/test_every_store.py \
	tests/http/test_serve.py tests/models/test_mcp.py tests/models/test_model_chat.py tests/models/test_vendor_limits.py
lowest:
	uv venv --quiet --clear --python $(PYTHON) $(LOWEST)
	uv pip compile pyproject.toml --extra openai --resolution lowest-direct --python $(LOWEST) -q -o $(LOWEST)/pins.txt
	uv pip install --quiet --python $(LOWEST) --constraint $(LOWEST)/pins.txt --editable '.[openai]' \
		hypothesis opentelemetry-sdk pytest pytest-asyncio
	PATH="$(CURDIR)/$(LOWEST)/bin:$$PATH" pytest $(or $(ARGS),$(LOWEST_TESTS))

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[dev]'
	@touch $@
