# SPDX-License-Identifier: MIT

BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python
LOCK := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate
WORKERS ?= 4
LOWEST := .venv/lowest
FLOOR_TESTS ?= tests/admin/test_first_evening.py tests/schema/test_upgrade.py
SCRIPTS := $(shell find internal scripts -name built -prune -o -name '*.js' -print)
CONSOLE := internal/newsletter_service/console
BUNDLE := $(CONSOLE)/static/built/visual.js

# Without bytecode, each worker compiles every test and library anew at every run.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: bundle catalogues chart-routes help run test fuzz test-floors lint check fmt lock bench servers

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-12s %s\n", $$1, $$2 }' Makefile

run: .venv/.runtime ## Run the service with its own Postgres, NATS, stand-ins and inbox
	@$(MAKE) --silent bundle || echo "The visual editor needs Node 18 or later. Starting without it."
	@exec $(BIN)/newsletter dev $(ARGS)

bundle: $(BUNDLE) ## Build the console's visual editor

test: servers bundle ## Run the tests
	$(BIN)/pytest --numprocesses $(WORKERS) --dist worksteal $(ARGS)

fuzz: servers ## Try the edges of every field of the API against its OpenAPI document
	FUZZ=full $(BIN)/pytest tests/doors/test_openapi.py -k schemathesis

test-floors: servers ## Start the service and send mail on the lowest versions that it allows
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct \
		--requirements pyproject.toml --editable .
	$(BIN)/uv pip install --quiet --python $(LOWEST) \
		aiosmtpd axe-playwright-python hypothesis pytest pytest-asyncio pytest-timeout
	$(LOWEST)/bin/pytest --quiet $(FLOOR_TESTS)

lint: .venv/.development node_modules/.checked ## Check style, types and import directions
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/lint-imports

check: lint bundle ## Lint, bundle, and check formatting and licence headers
	$(BIN)/ruff format --check
	$(BIN)/python scripts/check_headers.py

fmt: .venv/.development ## Format the code
	$(BIN)/ruff check --quiet --select I --fix
	$(BIN)/ruff format

lock: | $(BIN)/uv ## Pin what pyproject.toml asks for
	$(LOCK) $(ARGS) pyproject.toml --extra dev --output-file requirements-dev.txt
	$(LOCK) pyproject.toml --constraints requirements-dev.txt --output-file requirements.txt

chart-routes: .venv/.runtime ## Rewrite the chart's list of routes from the route table
	$(BIN)/python scripts/chart_routes.py > charts/lfx-v2-newsletter-service/routes.yaml

catalogues: .venv/.runtime ## Add new messages to the translations; ARGS=pt-BR starts a language
	$(BIN)/python scripts/update_catalogues.py $(ARGS)

bench: servers ## Run the benchmarks
	PYTHONPATH=tests $(BIN)/python -m benchmarks $(ARGS)

servers: .venv/.development
	@$(BIN)/python -m newsletter_sandbox.programs postgres nats-server

node_modules/.installed: package.json package-lock.json | .venv/.runtime
	@$(BIN)/python -m newsletter_sandbox.programs npm
	@echo "Installing the scripts' packages into node_modules"
	@npm ci --prefer-offline --loglevel error >/dev/null
	@touch $@

$(BUNDLE): node_modules/.installed scripts/bundle.js $(wildcard $(CONSOLE)/visual_editor/*)
	node scripts/bundle.js

node_modules/.checked: node_modules/.installed eslint.config.js tsconfig.json $(SCRIPTS)
	node_modules/.bin/eslint --cache --cache-location node_modules/.cache/eslint
	node_modules/.bin/tsc
	@touch $@

$(BIN)/uv:
	@scripts/create-venv

.venv/.runtime: pyproject.toml requirements.txt | $(BIN)/uv
	@echo "Installing the service's packages into .venv"
	@$(INSTALL) --constraints requirements.txt --editable .
	@touch $@

.venv/.development: pyproject.toml requirements.txt requirements-dev.txt | $(BIN)/uv
	@echo "Installing the development packages into .venv"
	@$(INSTALL) --constraints requirements-dev.txt --editable '.[dev]'
	@touch $@ .venv/.runtime
