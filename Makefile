# Each target is a command or two that also work without make. site/install.md has them for Windows.
VENV := .venv
ifeq ($(OS),Windows_NT)
PYTHON ?= python
VENV_PYTHON := $(VENV)/Scripts/python
else
PYTHON ?= python3
VENV_PYTHON := $(VENV)/bin/python
endif

.PHONY: start setup lab test test-live test-browser test-package test-lan test-servers lint site bench pins

start:  # set up, fetch the built-in model, and watch an agent answer a question
	@$(PYTHON) scripts/bootstrap.py --venv $(VENV)
	@$(VENV_PYTHON) -m agentlab start

setup:  # build .venv, with the tools for notebooks, tests and linting
	@$(PYTHON) scripts/bootstrap.py --venv $(VENV) dev

lab: setup  # open the worked notebooks in JupyterLab
	$(VENV_PYTHON) -m jupyterlab --LabApp.default_url=/lab/tree/$(wildcard solutions)

test: setup  # needs no model and no key
	$(VENV_PYTHON) -m pytest -n auto

test-live: setup  # the solutions on a real model, which it downloads
	$(VENV_PYTHON) -m pytest -m "live and not external" tests/live

test-browser: setup  # the web pages, in the Chromium that is on your PATH
	$(VENV_PYTHON) -m pytest -n 2 --dist loadfile -m browser tests/browser

test-package: setup  # build, install and bundle the course; each install asks the real model
	$(VENV_PYTHON) -m pytest -n 2 -m package tests/package

test-lan: setup  # the room between two network namespaces; skipped unless you are root on Linux
	$(VENV_PYTHON) -m pytest -m lan tests/room

test-servers: setup  # the course on the ollama, llama-server and litellm that are on your PATH
	$(VENV_PYTHON) -m pytest -m external tests/live

lint: setup
	$(VENV_PYTHON) scripts/lint.py

site: setup  # the lessons and the manual as web pages, in build/site
	$(VENV_PYTHON) scripts/build_site.py

bench: setup  # the loop's own cost, beside bare httpx and three frameworks
	$(VENV_PYTHON) benchmarks/overhead.py

# Jupyter asks for rfc3987-syntax, to check a kind of address that it never meets here. Installed,
# it adds seconds to each import of jsonschema, and so to every MCP server and notebook.
pins:  # rewrite requirements/ from pyproject.toml; needs uv on the PATH
	uv pip compile $(PIN) pyproject.toml -o requirements/base.txt
	uv pip compile $(PIN) pyproject.toml -o requirements/dev.txt -c requirements/base.txt \
		$(addprefix --extra ,dev site $(EXTRAS)) --no-emit-package rfc3987-syntax --no-emit-package lark
	for extra in $(EXTRAS); do uv pip compile $(PIN) pyproject.toml --extra $$extra \
		-o requirements/$$extra.txt -c requirements/dev.txt || exit; done
	uv pip compile $(PIN) --group build -o requirements/build.txt -c requirements/dev.txt
	uv pip compile $(PIN) --no-deps --generate-hashes site/vendored/wheels.in \
		-o site/vendored/wheels.txt -c requirements/base.txt

EXTRAS := app chess coder conference frameworks mcp tracing
PIN := --quiet --universal --python-version 3.11 --no-annotate --custom-compile-command "make pins"
