# Needs Python, Node 20 or later with npm, and redis-server.
# Set-up talks on stderr, so that `make -s ARGS=--json` prints JSON alone.
PYTHON ?= python3
NODE_PEER := peers/waniwani

.PHONY: bench
bench: .venv/.peers $(NODE_PEER)/node_modules/.installed
	@cd .. && bench/.venv/bin/python -m bench $(ARGS)

.venv/.peers: requirements.txt ../pyproject.toml
	@$(PYTHON) -m venv .venv
	@.venv/bin/python -m pip install --quiet -r requirements.txt -e .. >&2
	@touch $@

$(NODE_PEER)/node_modules/.installed: $(NODE_PEER)/package.json
	@cd $(NODE_PEER) && npm install --no-package-lock --ignore-scripts --no-audit --no-fund >&2
	@touch $@
