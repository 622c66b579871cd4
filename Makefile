PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --no-compile --disable-pip-version-check
LOCK := $(BIN)/uv pip compile --quiet --no-config --universal --python-version 3.11 --generate-hashes --no-header

# Without Python's compiled files, each of the hundreds of processes that the tests start would compile its libraries again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help demo up test long-test image-test client-test lint chaos bench kafka lock browsers
.NOTPARALLEL:

help: ## List these commands
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-11s %s\n", $$1, $$2 }' Makefile

demo: .venv/.runtime ## Watch a standing order, a reconciled checkout and a bulk file
	@$(BIN)/duely demo $(ARGS)

up: .venv/.runtime ## Run Duely on an embedded Postgres
	@$(BIN)/duely up $(ARGS)

test: .venv/.dev browsers ## Run the tests on real Postgres and Kafka; ARGS goes to pytest
	$(BIN)/pytest -n 3 --dist loadfile -m "not long" $(ARGS)

long-test: .venv/.dev browsers ## Run the slow tests that `make test` leaves out
	$(BIN)/pytest -n 3 --dist loadfile -m long $(ARGS)

image-test: .venv/.dev ## Build the image with Docker or buildah, and run Duely from it; takes minutes
	$(BIN)/pytest tests/deploy/built_image.py --verbose --timeout 1800 $(ARGS)

client-test: .venv/.dev ## Generate TypeScript and Go clients, and use them on Duely; needs Node.js and Go
	$(BIN)/pytest tests/generated/clients.py --verbose --timeout 900 $(ARGS)

lint: .venv/.dev ## Check style, types and import rules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m tests.console.lint

chaos: .venv/.dev ## Run Duely under load and faults; ARGS="--seeds 20" repeats it
	$(BIN)/python -m tests.chaos $(ARGS)

bench: .venv/.dev ## Measure Duely against its peers and targets; ARGS=--help lists the options
	$(BIN)/python -m bench $(ARGS)

kafka: .venv/.runtime ## Run the tests' Kafka broker on 127.0.0.1:9092
	@$(BIN)/python -m tests.support.kafka

lock: | $(BIN)/pip ## Pin the dependencies of pyproject.toml; ARGS=--upgrade moves the pins
	$(LOCK) pyproject.toml --output-file requirements.txt $(ARGS)
	$(LOCK) pyproject.toml --group dev --constraint requirements.txt --output-file requirements-dev.txt $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
		echo "Duely needs Python 3.11 or newer, and $(PYTHON) is $$($(PYTHON) -V 2>/dev/null || echo missing)." \
			"Name another, as in: make $(MAKECMDGOALS) PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.runtime: requirements.txt pyproject.toml | $(BIN)/pip
	$(PIP) --require-hashes --requirement requirements.txt
	$(PIP) --no-deps --editable .
	@touch $@

.venv/.dev: requirements-dev.txt .venv/.runtime
	$(PIP) --require-hashes --requirement requirements-dev.txt
	@touch $@

# Only root can install the browsers. For anyone else, the tests that need one fail and say what to do.
browsers: .venv/.dev
	@missing=$$($(BIN)/python -m tests.support.browsers); \
	if [ -n "$$missing" ] && [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; then \
		echo "Installing $$missing with apt-get"; \
		apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $$missing >/dev/null; \
	fi
