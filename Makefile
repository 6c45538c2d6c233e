PYTHON ?= python3
BIN := .venv/bin
BUNDLE := grader/panel/labextensions/grader-panel

.PHONY: panel lint-panel demo test test-slow lint

demo: .venv/installed
	$(BIN)/grader demo

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --dist loadfile -m "not slow"

test-slow: .venv/installed-dev .venv/ngshare/installed
	$(BIN)/pytest --numprocesses auto --dist loadfile -m slow

lint: .venv/installed-dev lint-panel
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

panel: panel/node_modules/installed
	npm --prefix panel run --silent build

# The build is reproducible, so a bundle that differs from a new one is stale.
lint-panel: panel/node_modules/installed
	npm --prefix panel run --silent lint
	rm -rf panel/shipped && cp -R $(BUNDLE) panel/shipped
	npm --prefix panel run --silent build
	diff -rq panel/shipped $(BUNDLE) || { echo "The bundle was stale. Commit the new one."; exit 1; }

panel/node_modules/installed: panel/package.json
	cd panel && npm install --ignore-scripts --loglevel error
	touch $@

# Its server needs old libraries, and its client pins a jupyter-core that it does not need.
.venv/ngshare/installed: | $(BIN)/pip
	$(BIN)/python -m venv .venv/ngshare
	.venv/ngshare/bin/pip install --quiet ngshare==0.6.0 'sqlalchemy<2' 'jupyterhub<5' 'alembic<1.14'
	$(BIN)/pip install --quiet --no-deps --upgrade --target .venv/ngshare/client ngshare_exchange==0.5.3
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml $(BUNDLE)/package.json | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml $(BUNDLE)/package.json | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed
