# Each target makes .venv if it is missing. Needs only Python 3.11+ and make.
PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: lab test lint bench notebooks images

lab: .venv/installed  ## open the lessons, or FILE=session.jsonl, in JupyterLab
	$(BIN)/ctxlab lab $(if $(FILE),"$(FILE)") $(ARGS)

test: .venv/installed-dev  ## the tests, and the notebooks under strict nbval
	$(BIN)/pytest -n 2 --dist loadscope --nbval tests notebooks

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/installed
