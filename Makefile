PYTHON := .venv/bin/python
# Any Python from 3.11 on: make install BASE_PYTHON=python3.12
BASE_PYTHON ?= python3

.PHONY: help install demo test test-browser lint lint-sql constraints

help: ## List the targets
	@grep -hE '^[a-z0-9-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 20

install: .venv/.installed ## Build .venv

# pip takes a CPU build of torch where one is on offer; uv installs the rest many times faster.
.venv/.installed: pyproject.toml constraints.txt
	$(BASE_PYTHON) -m venv .venv
	$(PYTHON) -m pip install --quiet --quiet --constraint constraints.txt uv torch
	$(PYTHON) -m uv pip install --quiet --compile-bytecode --constraint constraints.txt --editable '.[dev,servers]'
	$(PYTHON) -m compileall -q aml_pipeline
	touch $@

demo: install ## Run the register job on a synthetic year, in ./aml-home or AML_HOME
	.venv/bin/aml demo

test: install ## Run the tests
	$(PYTHON) -m pytest --quiet --numprocesses 2 --dist loadfile -p aml_pipeline_tests.sql_lint

test-browser: install ## Drive the Dagster and MLflow UIs in headless Chromium
	$(PYTHON) -m pytest --quiet -m browser

lint: install ## Run ruff and mypy
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy

lint-sql: install ## Lint the queries as the last `make test` rendered them
	$(PYTHON) -m sqlfluff lint --processes 2 build/sql

constraints: install ## Pin what is installed
	$(PYTHON) -m uv pip freeze --quiet --exclude-editable --exclude pip | sed 's/+cpu$$//' > constraints.txt

include make/*.mk
