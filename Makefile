PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint soak matrix bench

demo: .venv/installed
	$(BIN)/gridquake selftest --seeds 1

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 3 --dist loadgroup -m 'not (chaos or needs_quiet or alone or long)'
	$(BIN)/pytest --numprocesses 2 -m '(chaos or needs_quiet) and not (long or alone)'
	$(BIN)/pytest -m 'alone and not long'

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

soak: .venv/installed-dev
	$(BIN)/gridquake selftest --seeds 60 --sweeps
	$(BIN)/gridquake explore --runs 100000 --seed 3000000
	CI=true $(BIN)/pytest -m 'long and not chaos'
	$(BIN)/gridquake run --runtime docker --jobs 2 --repeat 3
	$(BIN)/python ci/kill_runs.py

matrix: .venv/installed
	$(BIN)/python ci/matrix.py

bench: .venv/installed-dev
	$(BIN)/python benchmarks/interfaces.py
	$(BIN)/python benchmarks/simulation.py
	$(BIN)/python benchmarks/check_histories.py
	$(BIN)/python benchmarks/check_logs.py
	$(BIN)/python benchmarks/load_submits.py
	$(BIN)/python benchmarks/explore_defects.py
	$(BIN)/python benchmarks/reports.py
	$(BIN)/python benchmarks/containers.py
	$(BIN)/python benchmarks/catalogue.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[dev]'
	touch $@ .venv/installed
