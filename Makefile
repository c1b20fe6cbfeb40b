# Each target makes .venv if it is missing. Needs only Python 3.11+ and make.
PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)
# In a container one is usually root, which JupyterLab refuses unless it is told.
AS_ROOT := $(if $(filter 0,$(shell id -u)),--allow-root)
TRANSCRIPTS ?= $(wildcard ../shared/transcripts/real)
HOW ?= wheel git lowest

.PHONY: lab test test-slow test-install stacks site lint bench notebooks images

lab: .venv/installed  ## open the lessons, or FILE=session.jsonl, in JupyterLab
	$(BIN)/ctxlab lab $(if $(FILE),"$(FILE)") $(AS_ROOT) $(ARGS)

test: .venv/installed-dev  ## the tests, and the notebooks under strict nbval
	$(BIN)/pytest -n 2 --dist loadscope --no-loadscope-reorder -m "not slow" --nbval tests notebooks

test-slow: .venv/installed-dev  ## lessons 3 to 10 again: in a browser, and with the network cut off
	$(BIN)/pytest -n 2 -m slow tests

test-install:  ## a wheel, a git URL and the oldest dependencies, each in a fresh environment; HOW= picks
	$(PYTHON) -m venv .venv/uv
	.venv/uv/bin/pip install --quiet uv
	for how in $(HOW); do \
	  PATH="$(CURDIR)/.venv/uv/bin:$$PATH" .venv/uv/bin/python -m tests.install_check $$how || exit; \
	done

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

stacks:  ## the recipes for LangChain and pydantic-ai, in an environment of their own
	$(PYTHON) -m venv .venv/stacks
	.venv/stacks/bin/pip install --quiet -e . pytest langchain langchain-anthropic "pydantic-ai-slim[anthropic]"
	.venv/stacks/bin/pytest tests/stacks/recipes.py

notebooks: .venv/installed-dev  ## run the notebooks again and save their outputs
	$(BIN)/python -m ctxlab.course.refresh

site: .venv/installed-dev  ## the course and the docs as static pages, in site/
	$(BIN)/python -m docs.web.build

images: .venv/installed-dev  ## redraw the README's animation and the docs' gallery
	$(BIN)/python -m docs.make_images

bench: .venv/installed-dev  ## TRANSCRIPTS=folder adds the benchmarks that need real sessions
	bash benchmarks/run.sh $(if $(TRANSCRIPTS),"$(TRANSCRIPTS)")

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --editable ".[dev]"
	touch $@ .venv/installed
