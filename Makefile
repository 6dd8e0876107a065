PYTHON ?= python3
BIN := .venv/bin
# The editable install links each file, so it is rebuilt when a folder gains or loses one.
SOURCE_FOLDERS := $(shell find src/worthit flows stages sql data -type d -not -name __pycache__)

.PHONY: setup demo test test-slow lint generate bench pins

setup: .venv/.installed

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

.venv/.pinned: requirements.txt | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements.txt
	@touch $@

.venv/.installed: .venv/.pinned pyproject.toml $(SOURCE_FOLDERS)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --reinstall-package worthit --editable .
	$(BIN)/python -m compileall -q build/__editable__*
	@touch $@

demo: setup
	@$(BIN)/worthit demo

test: setup
	$(BIN)/pytest -m "not slow" --numprocesses 2 --dist loadfile

# A real coding agent for one of the slow tests, apart from the project.
build/agent/.installed: | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python build/agent
	$(BIN)/uv pip install --quiet --no-config --python build/agent/bin/python mini-swe-agent==2.4.6
	@touch $@

# Claude Code and Codex, for the slow tests that run them against a scripted provider.
CLAUDE_CODE_VERSION := 2.1.328
CODEX_VERSION := 0.169.0
CLIS_INSTALLED := build/agent-clis/.installed-$(CLAUDE_CODE_VERSION)-$(CODEX_VERSION)

$(CLIS_INSTALLED):
	.ci/install-agent-clis $(@D) $(CLAUDE_CODE_VERSION) $(CODEX_VERSION)
	@touch $@

# The frameworks of the agents in examples/, apart from the project.
build/examples/.installed: examples/requirements.txt examples/package.json | $(BIN)/uv $(CLIS_INSTALLED)
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python build/examples
	$(BIN)/uv pip install --quiet --no-config --compile-bytecode --python build/examples/bin/python -r examples/requirements.txt
	cp examples/package.json build/examples
	npm install --loglevel=error --no-package-lock --no-audit --no-fund --prefix build/examples
	@touch $@

# DuckDB's own program, of the series before the library's, which has to open the warehouse too.
build/duckdb/.installed: | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python build/duckdb
	$(BIN)/uv pip install --quiet --no-config --python build/duckdb/bin/python duckdb-cli==1.5.6
	@touch $@

# Three processes on two cores, since many of these tests wait for a schedule, a timeout or a server.
test-slow: setup build/agent/.installed build/duckdb/.installed $(CLIS_INSTALLED) build/examples/.installed
	.ci/install-browser
	.ci/install-actionlint
	.ci/install-minio
	PATH="$$PATH:$(CURDIR)/build/actionlint/bin:$(CURDIR)/build/minio/bin" \
		MINI_SWE_AGENT_PYTHON="$(CURDIR)/build/agent/bin/python" AGENT_CLIS="$(CURDIR)/build/agent-clis/node_modules/.bin" \
		DUCKDB_SHELL="$(CURDIR)/build/duckdb/bin/duckdb" \
		EXAMPLES_ENVIRONMENT="$(CURDIR)/build/examples" $(BIN)/pytest -m slow --numprocesses 3

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

generate: setup
	$(BIN)/python scripts/generate.py

bench: setup
	.ci/install-minio
	$(BIN)/python benchmarks/speed/run.py

pins: | $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --group dev \
		--no-header --no-annotate --output-file requirements.txt pyproject.toml
