PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test lint examples install

demo: install
	$(BIN)/benchzoo compare examples/concrete.csv --target compressive_strength --preset quick

test: install
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

examples: install
	$(BIN)/benchzoo compare examples/concrete.csv --target compressive_strength --out reports/concrete
	$(BIN)/benchzoo compare examples/penguins.csv --target species --out reports/penguins
	cp reports/concrete/report.html reports/examples/concrete.html
	cp reports/penguins/report.html reports/examples/penguins.html

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
