# Each target sets up what it needs in .venv. Only Python 3.11+ and make are assumed.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: examples test lint manual benchmarks

examples: .venv/installed
	$(BIN)/exactmarkov verify examples/*.toml

test: .venv/installed-dev
	$(BIN)/pytest -q --numprocesses 2

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict exactmarkov
	$(BIN)/mypy --strict tests/asks/user_script.py
	$(BIN)/lint-imports

manual: .venv/installed-dev
	$(BIN)/mkdocs build --quiet

benchmarks: .venv/installed-benchmarks
	$(BIN)/python -m benchmarks

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-%: .venv/installed
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
