PYTHON ?= python3

.PHONY: test lint

test: .venv/dev-installed
	.venv/bin/python -m pytest -q

lint: .venv/dev-installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --editable .
	touch $@

.venv/dev-installed: .venv/installed
	.venv/bin/python -m pip install --quiet --editable ".[dev]"
	touch $@
