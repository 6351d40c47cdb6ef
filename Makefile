PYTHON ?= python3
BIN := .venv/bin
STUBS := .venv/micropython-stubs
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: setup model demo test test-slow test-full-disk test-serial test-browser test-systemd test-install test-agents test-voice chaos lint docs bench

setup: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Andon needs Python 3.11 or newer; run make PYTHON=/path/to/python3.11")'
	@echo "Installing Andon into .venv (a minute or two, once) ..."
	@$(PYTHON) -m venv .venv
	@$(PIP) --constraint constraints.txt --editable '.[dev]'
	@touch $@

# The stubs describe another standard library, so they stay out of site-packages.
$(STUBS)/.installed: .venv/.installed
	@$(PIP) --upgrade --target $(STUBS) micropython-esp32-stubs==1.29.0.post1 micropython-stdlib-stubs==1.29.0.post2
	@touch $@

demo: setup
	@$(BIN)/gateway demo
	@echo "In each terminal, first run: . $(BIN)/activate"

# Tests keep to loopback, so the embedding model is fetched before them.
model: setup
	@$(BIN)/python -m memory.fetch

test: model
	$(BIN)/pytest --numprocesses 6 -m "not slow"

test-slow: model
	$(BIN)/pytest --numprocesses 6 -m slow --junitxml reports/junit-slow.xml

# The namespaces let any user mount a small disk, and take the mount with them however the tests end.
test-full-disk: setup
	unshare --map-root-user --mount $(BIN)/pytest --numprocesses 4 tests/full_disk --junitxml reports/junit-full-disk.xml

test-serial: setup
	$(BIN)/pytest hil --bench hil/serial-emulator.toml --numprocesses 6 --junitxml reports/junit-serial.xml

test-browser: setup
	$(BIN)/pytest --numprocesses 2 tests/browser --junitxml reports/junit-browser.xml

# Needs systemd's programs, and root to start a manager of its own.
test-systemd: setup
	$(BIN)/pytest --numprocesses 2 tests/systemd --junitxml reports/junit-systemd.xml

test-install: setup
	$(BIN)/pytest tests/install --junitxml reports/junit-install.xml

# KILLS and SEED choose another run.
chaos: setup
	$(BIN)/python -m hil.chaos $(if $(KILLS),--kills $(KILLS)) $(if $(SEED),--seed $(SEED))

BENCHMARKS := trips start history hook watch firmware jobs routing context messages handoff pipeline webhooks waits redaction risk

# A missed target fails the run, but only after the rest have had their turn.
bench: setup
	@missed=; for name in $(BENCHMARKS) $(if $(RETRIEVAL),retrieval); do \
		echo "== $$name"; \
		case $$name in retrieval) set -- "$(RETRIEVAL)";; start) set -- $(HERMES);; *) set --;; esac; \
		$(BIN)/python -m benchmarks.$$name "$$@" || missed="$$missed $$name"; \
	done; [ -z "$$missed" ] || { echo "Missed:$$missed"; exit 1; }

test-agents: setup
	@command -v tmux >/dev/null || { echo "These tests need tmux: sudo apt install tmux, or brew install tmux"; exit 1; }
	$(BIN)/python -m tests.real_agents.install
	$(BIN)/pytest --numprocesses 2 tests/real_agents --junitxml reports/junit-agents.xml

test-voice: setup
	@$(PIP) --constraint constraints.txt --editable '.[voice]' piper-tts safetensors
	$(BIN)/python -m tests.voice.models
	$(BIN)/pytest tests/voice --junitxml reports/junit-voice.xml

docs: setup
	$(BIN)/python -m tests.reference.pages

lint: setup $(STUBS)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --config-file firmware/mypy.ini
	$(BIN)/lint-imports
