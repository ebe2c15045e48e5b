# PYTHON makes the environment in VENV. One that is there already is kept, with its own Python.
PYTHON ?= python3
VENV = .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install -c constraints.txt

is_current = $(shell $(1) -c 'import sys; print(sys.version_info >= (3, 14))' 2>/dev/null)

ifeq ($(wildcard $(BIN)/pip),)
  ifneq ($(call is_current,$(PYTHON)),True)
    $(error stgcn needs Python 3.14 or newer, which $(PYTHON) is not; name one, as in `make demo PYTHON=python3.14`)
  endif
else ifneq ($(call is_current,$(BIN)/python),True)
  $(error stgcn needs Python 3.14 or newer, which $(VENV) does not have; delete $(VENV) and run make again)
endif

.PHONY: demo test lint

demo: $(VENV)/installed
	$(BIN)/stgcn demo

test: $(VENV)/installed-dev
	$(BIN)/pytest

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e .
	touch $@

$(VENV)/installed-dev: $(VENV)/installed
	$(INSTALL) -e '.[dev]'
	touch $@
