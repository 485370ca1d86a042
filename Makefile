PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint soak matrix bench

demo: .venv/installed
	$(BIN)/gridquake selftest --seeds 1

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 4 --dist loadgroup -m 'not (chaos or needs_quiet)'
	$(BIN)/pytest -m 'chaos or needs_quiet'

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

soak: .venv/installed-dev
	$(BIN)/gridquake selftest --seeds 200
	for pass in 1 2 3 4 5 6 7 8 9 10; do CI=true $(BIN)/pytest --quiet -m chaos || exit; done

matrix: .venv/installed
	$(BIN)/python ci/matrix.py

bench: .venv/installed-dev
	$(BIN)/python benchmarks/interfaces.py
	$(BIN)/python benchmarks/check_logs.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[dev]'
	touch $@ .venv/installed
