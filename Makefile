PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test lint install

demo: install
	$(BIN)/benchzoo compare examples/concrete.csv --target compressive_strength --preset quick

test: install
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
