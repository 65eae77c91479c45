PYTHON ?= python3

.PHONY: bench demo lint test

test: .venv/dev-installed
	.venv/bin/python -m pytest -q

lint: .venv/dev-installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

demo: .venv/installed
	.venv/bin/python examples/write_demo_tables.py
	.venv/bin/prudent learn demo/breast_cancer.csv --target diagnosis --budget 20 --out demo \
		--costs demo/costs.csv --reject-cost 0.4
	.venv/bin/prudent predict demo/model.prudent demo/new_cases.csv --prices demo/prices.csv --reasons \
		--out demo/predictions.csv
	.venv/bin/python examples/show_demo_decisions.py

bench: .venv-bench/installed
	@env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE .venv-bench/bin/python -m benchmarks $(ARGS)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --editable .
	touch $@

.venv/dev-installed: .venv/installed
	.venv/bin/python -m pip install --quiet --editable ".[dev]"
	touch $@

.venv-bench/installed: pyproject.toml benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/python -m pip install --quiet --editable . --requirement benchmarks/requirements.txt
	touch $@
