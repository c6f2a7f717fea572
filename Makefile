PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
COMMA := ,
# ALFWorld is built from source, so it is left out where there is no compiler, and its tests skip.
EXTRAS := all,dev$(if $(shell command -v c++),$(COMMA)alfworld)
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder
MODEL := local:ibm-granite/granite-3.3-2b-instruct
QUESTION := A garden is 14 m long and 9 m wide. How long is its diagonal path?

.PHONY: demo test check lint setup format

demo: .venv/local.stamp  ## Solve a question with tools on the embedded model.
	$(BIN)/forestep run "$(QUESTION)" --tools examples/geometry.py --strategy preact --model $(MODEL)

test: lint  ## Lint, check types, and run the tests.
	$(PYTEST)

check: lint  ## The same, without the tests that need a model, a browser, a server or many processes.
	$(PYTEST) -m "not heavy"

# Tests start hundreds of processes. Where Python may not write bytecode, each would compile the source again.
lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/python -m compileall -q src

setup: .venv/$(EXTRAS).stamp  ## Install every extra and the development tools.

format: setup
	$(BIN)/ruff check --fix
	$(BIN)/ruff format

.venv/%.stamp: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing forestep[$*] into .venv. The first time takes a few minutes."
	$(INSTALL) --editable ".[$*]"
	@touch "$@"

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Forestep needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }
