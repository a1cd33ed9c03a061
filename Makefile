PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test clean

demo: .venv/installed
	$(BIN)/ableloop demo

test: .venv/installed-dev .venv/installed-opentrons
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal

clean:
	find . -name __pycache__ -not -path './.venv/*' -prune -exec rm -r {} +

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev,cluster,instruments,neural,notebook,postgres,robots,screens]'
	touch $@ .venv/installed

# Opentrons' simulator needs an older numpy and pydantic, so it has an environment of its own.
.venv/installed-opentrons: Makefile | $(BIN)/python
	$(PYTHON) -m venv .venv/opentrons
	.venv/opentrons/bin/python -m pip install --quiet opentrons==8.8.2 'pydantic<2.13'
	touch $@
