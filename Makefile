PYTHON ?= python3
BIN := .venv/bin
INSTALL ?= $(BIN)/pip install
UV ?= $(BIN)/uv
ENVS ?= .venv
NEWEST_PYTHON ?= 3.14
# One more worker than cores, since many tests wait for a server.
PYTEST := -m pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

.PHONY: demo install test test-lowest test-newest lint

demo: install
	$(BIN)/banksom demo

install: .venv/installed

test: .venv/installed-dev
	$(BIN)/python $(PYTEST)

test-lowest test-newest: test-%: $(ENVS)/env-%/installed
	PYTHONPATH=$(CURDIR) $(ENVS)/env-$*/bin/python $(PYTEST)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/sqlfluff lint sql

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

# These two hold the dependencies alone: the tests take banksom from the checkout.
$(ENVS)/env-lowest/installed: pyproject.toml | $(UV)
	$(UV) venv --quiet --clear --python 3.11 $(@D)
	$(UV) pip compile --quiet --python $(@D) --resolution lowest-direct --extra adbc --extra dask --extra postgresql --extra sqlite $< -o $(@D)/lowest.txt
	$(UV) pip install --quiet --python $(@D) --compile-bytecode --extra dev -r $< -c $(@D)/lowest.txt
	touch $@

$(ENVS)/env-newest/installed: pyproject.toml | $(UV)
	$(UV) venv --quiet --clear --python $(NEWEST_PYTHON) $(@D)
	$(UV) pip install --quiet --python $(@D) --compile-bytecode --extra dev -r $<
	touch $@

$(BIN)/uv: | .venv/installed-dev
