PYTHON ?= python3
VENV ?= .venv
DOCS ?= examples/guidelines
Q ?= At what eGFR is metformin contraindicated?

# Passed through the environment, so that quotes and dollar signs in them stay text.
export DEMO_DOCS := $(value DOCS)
export DEMO_QUESTION := $(value Q)

BIN := $(VENV)/bin
INSTALL := install --quiet --constraint constraints.txt --editable
# Each folder has its own library, so that the samples never mix with real guidelines.
DEMO_LIBRARY = demo-$$(printf %s "$$DEMO_DOCS" | cksum | cut -d' ' -f1).library

.PHONY: demo test quick lint

demo: $(VENV)/.installed
	@$(BIN)/guidegraph ingest "$$DEMO_DOCS" --library $(DEMO_LIBRARY) \
	  || echo "Some files were not read; see above."
	@printf '\n%s\n\n' "$$DEMO_QUESTION"
	@$(BIN)/guidegraph ask --library $(DEMO_LIBRARY) -- "$$DEMO_QUESTION"
	@printf '\nNext: %s serve --library %s\n' $(BIN)/guidegraph $(DEMO_LIBRARY)

# A file's tests share their servers, so each file stays in one process.
test: $(VENV)/.installed-dev
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(PYTEST_ARGS)

quick:
	$(MAKE) test PYTEST_ARGS="-m 'not slow' $(PYTEST_ARGS)"

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
	  echo "guidegraph needs Python 3.11 or later. Install it, then run: make PYTHON=python3.11"; \
	  exit 1; }
	@$(PYTHON) -m venv $(VENV) || { \
	  echo "Python cannot make a virtual environment. On Debian or Ubuntu, install python3-venv."; \
	  exit 1; }

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into $(VENV). The first time, this downloads about 3 GB on Linux."
	$(BIN)/python -m pip $(INSTALL) .
	@touch $@

# uv is minutes faster, which CI needs. The demo keeps to pip, which follows its user's mirrors.
$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into $(VENV). The first time, this downloads about 3 GB on Linux."
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip $(INSTALL) ".[dev]" --python $(BIN)/python
	@touch $@ $(VENV)/.installed
