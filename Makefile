BIN := .venv/bin
EXTRAS := dev,cluster,bench
NEW_ENOUGH := -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
CANDIDATES := $(or $(PYTHON),python3 python3.13 python3.12 python3.11 python3.14 python3.15)
# A .venv that is already there is used as it is, unless it is one that `install` was killed while making.
KEPT = $(shell [ -e .venv ] && [ ! -e .venv/unfinished ] && echo yes)
FOUND = $(shell for each in $(if $(KEPT),$(BIN)/python,$(CANDIDATES)); do $$each $(NEW_ENOUGH) && echo $$each && break; done)
REMEDY = $(if $(KEPT),.venv has none. Remove .venv and try again,install it or name it with make PYTHON=/path/to/python)

# Install $(1) into .venv. If that fails or is interrupted, a .venv that it made is removed.
define install
$(if $(FOUND),,$(error scene needs Python 3.11 or later: $(REMEDY)))
@trap 'if [ -e .venv/unfinished ]; then rm -rf .venv; fi' EXIT; trap 'exit 130' HUP INT TERM; set -e; \
$(if $(KEPT),,rm -rf .venv; mkdir .venv; touch .venv/unfinished; $(FOUND) -m venv .venv;) \
echo "Installing into .venv, which can take a few minutes."; \
$(BIN)/python -m pip install --quiet --editable $(1); \
rm -f .venv/unfinished
endef

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/scene demo $(if $(PHOTOS),"$(PHOTOS)")

test: .venv/installed-dev
	$(BIN)/pytest -n auto --maxprocesses 4

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml
	$(call install,.)
	@touch $@

.venv/installed-dev: pyproject.toml
	$(call install,".[$(EXTRAS)]")
	@touch $@ .venv/installed
