PYTHON ?= python3
PORT ?= 8000
UV = uv==0.13.15
RUN = .venv/bin
DEV = .venv-dev/bin
# Where PYTHONDONTWRITEBYTECODE is set, every process would otherwise compile all of our modules again.
COMPILE_OURS = -m compileall -q agentdesk approvals connectors retrieval

.PHONY: demo test integration lint chaos bench lock

demo: .venv/installed
	@$(RUN)/python $(COMPILE_OURS)
	$(RUN)/agentdesk up --demo --port $(PORT)

test: .venv-dev/installed
	@$(DEV)/python $(COMPILE_OURS)
	$(DEV)/pytest -n 2 --dist loadgroup --no-loadscope-reorder $(ARGS)

integration: .venv-dev/installed
	@$(DEV)/python $(COMPILE_OURS)
	$(DEV)/pytest -m integration $(ARGS)

lint: export AGENTDESK_HOME = $(CURDIR)/.venv-dev/home
lint: .venv-dev/installed
	$(DEV)/ruff check .
	$(DEV)/ruff format --check .
	$(DEV)/mypy
	$(DEV)/lint-imports
	$(DEV)/python -W ignore::RuntimeWarning manage.py makemigrations --check --dry-run

chaos: .venv-dev/installed
	@$(DEV)/python $(COMPILE_OURS)
	$(DEV)/python -m tests.benchmarks.chaos $(ARGS)

bench: .venv-dev/installed .venv-peers/installed
	@$(DEV)/python $(COMPILE_OURS)
	$(DEV)/python -m tests.benchmarks.speed --peers-python .venv-peers/bin/python $(ARGS)

# Keeps the pinned versions that still fit; `make lock ARGS=--upgrade` moves them.
COMPILE = $(DEV)/uv pip compile --system-certs --quiet --universal --python-version 3.11 --no-header --no-annotate
lock: | .venv-dev/installed
	$(COMPILE) pyproject.toml --extra dev --output-file requirements/dev.txt $(ARGS)
	$(COMPILE) pyproject.toml --constraints requirements/dev.txt --output-file requirements/run.txt
	$(COMPILE) --group peers --output-file requirements/peers.txt $(ARGS)

# uv is much faster, and pip knows the mirror and certificates that a company may have configured for it.
define install
	@$(PYTHON) -c 'import sys; sys.exit("agentdesk needs Python 3.11 or later: try make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	test -x $(@D)/bin/pip || $(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check $(UV)
	$(@D)/bin/uv pip install --system-certs --python $(@D) --compile-bytecode --no-deps -r $< $(1) \
		|| $(@D)/bin/pip install --no-deps -r $< $(1)
	touch $@
endef

.venv/installed: requirements/run.txt pyproject.toml
	$(call install,-e .)

.venv-dev/installed: requirements/dev.txt pyproject.toml
	$(call install,-e .)

.venv-peers/installed: requirements/peers.txt
	$(call install)
