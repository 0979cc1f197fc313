# An existing .venv remembers the interpreter that made it.
PYTHON ?= $(or $(realpath .venv/bin/python),python3)
BIN := .venv/bin

.PHONY: help demo setup test fuzz conformance snapshots check format bench try-model python runtime
.NOTPARALLEL:

help:
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-13s%s\n", $$1, $$2 }' Makefile

demo: runtime ## Start everything and test two sample agents (ARGS=--exit stops afterwards)
	@exec $(BIN)/tillproof demo $(ARGS)

setup: python ## Build .venv with the development tools; the other targets do so when needed
	@"$(PYTHON)" scripts/build_venv.py --dev

# Three at once keep two cores busy, since many tests wait for a lease, a sweep or a page.
test: setup ## Run the tests (ARGS="tests/twin -x" goes to pytest)
	$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder $(ARGS)

fuzz: setup ## Fuzz the API and the twin for longer (DEPTH=10 times the tests', SEED=any number)
	FUZZ_DEPTH=$(or $(DEPTH),10) FUZZ_SEED=$(or $(SEED),1) $(BIN)/pytest tests/fuzzing -s $(ARGS)

conformance: setup ## Run the twin's conformance tests against Stripe, with STRIPE_TEST_KEY
	@$(BIN)/python -m tests.conformance $(ARGS)

snapshots: setup ## Store this release's contracts and database, for later ones to be held to
	$(BIN)/pytest -q tests/compatibility/storing.py

check: setup ## Check formatting, lint, types, import rules and migration drift
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/python scripts/check_migrations.py

format: setup ## Apply the linter's safe fixes, and format the code
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

bench: setup ## Run the benchmarks, which take a few minutes (ARGS="large twin" picks parts)
	@$(BIN)/python -m benchmarks $(ARGS)

try-model: runtime ## Try the Architect on a real model (ARGS="URL MODEL"; see docs/scenarios.md)
	@$(BIN)/python scripts/try_model.py $(ARGS)

runtime: python
	@"$(PYTHON)" scripts/build_venv.py

python:
	@"$(PYTHON)" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
	  found=$$("$(PYTHON)" --version 2>&1) || found="not installed"; \
	  echo "Tillproof needs Python 3.11 or later, and $(PYTHON) is $$found." >&2; \
	  echo "Install one and name it once, as in: make demo PYTHON=python3.12" >&2; \
	  exit 1; }
