PYTHON ?= python3
WORKERS ?= 2
BIN := .venv/bin
# The baselines add xarray plugins that would slow everything else, so they get an environment of their own.
BENCH := build/bench-venv
LOWEST := build/lowest-venv

.PHONY: demo test test-lowest lint docs bench

demo: .venv/installed
	$(BIN)/audit demo build/demo --train

test: lint
	$(BIN)/pytest -n $(WORKERS)

# An older numpy gives a copied datetime dtype empty metadata, and then warns when a test saves it as .npz.
test-lowest: $(LOWEST)/installed
	$(LOWEST)/bin/pytest -n $(WORKERS) -W "ignore:metadata on a dtype is not saved"

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/python docs/generate.py

bench: $(BENCH)/installed
	$(BENCH)/bin/python -m benchmarks $(PARTS)

.venv/installed: EXTRAS := pipeline,dev
$(BENCH)/installed: EXTRAS := pipeline,bench
.venv/installed $(BENCH)/installed: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet torch==2.13.0
	$(@D)/bin/pip install --quiet --editable ".[$(EXTRAS)]"
	touch $@

$(LOWEST)/installed: pyproject.toml tests/lowest_versions.py
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python tests/lowest_versions.py > $(@D)/constraints.txt
	$(@D)/bin/pip install --quiet torch==2.13.0
	$(@D)/bin/pip install --quiet --constraint $(@D)/constraints.txt --editable ".[pipeline,dev]"
	touch $@
