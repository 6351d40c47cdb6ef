PYTHON ?= python3
BIN := .venv/bin
STUBS := .venv/micropython-stubs
BIOME_VERSION := 2.4.10
BIOME := .venv/biome-$(BIOME_VERSION)/biome/bin/biome
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

# The tests start many interpreters, and each would compile Andon anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup downloads agent-clis demo test test-hil test-code test-fast test-slow test-full-disk test-serial test-browser test-systemd test-install test-agents test-voice chaos lint docs bench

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

# From conda-forge, as Andon fetches its own programs, so that the lint needs no Node.
$(BIOME): | .venv/.installed
	@GATEWAY_CACHE=.venv/biome-$(BIOME_VERSION) $(BIN)/python -c 'from gateway.system.programs import NeededProgram, fetch; \
		fetch(NeededProgram("biome", "biome ==$(BIOME_VERSION)", "your package manager, and run `make lint BIOME=PATH`"))'

demo: setup
	@$(BIN)/gateway demo
	@echo "In each terminal, first run: . $(BIN)/activate"

# Tests keep to loopback, so the embedding model and the programs are fetched before them.
downloads: setup
	@$(BIN)/python -m memory.fetch
	@$(BIN)/python -m tests.support.programs

# The scenarios mostly wait on the firmware's timers, so they run beside the rest, which gives way to them.
test: setup
	@$(MAKE) --no-print-directory --jobs 2 test-hil test-code

test-hil: downloads
	$(BIN)/pytest hil --numprocesses 8

test-code: downloads
	nice $(BIN)/pytest tests --numprocesses 5 -m "not slow" --junitxml reports/junit-code.xml

test-fast: downloads
	$(BIN)/pytest tests --numprocesses 5 -m "not (slow or heavy or gateway_process)" --junitxml reports/junit-fast.xml

test-slow: downloads
	$(BIN)/pytest --numprocesses 6 -m slow --junitxml reports/junit-slow.xml

# The namespaces let any user mount a small disk, and take the mount with them however the tests end.
test-full-disk: setup
	unshare --map-root-user --mount $(BIN)/pytest --numprocesses 4 tests/full_disk --junitxml reports/junit-full-disk.xml

# The scenarios mostly wait on the firmware's timers, so there are more workers than cores.
test-serial: setup
	$(BIN)/pytest hil --bench hil/serial-emulator.toml --numprocesses 8 --junitxml reports/junit-serial.xml

test-browser: setup
	$(BIN)/pytest --numprocesses 4 tests/browser --junitxml reports/junit-browser.xml

# Needs systemd's programs, and root to start a manager of its own.
test-systemd: setup
	$(BIN)/pytest --numprocesses 2 tests/systemd --junitxml reports/junit-systemd.xml

test-install: setup
	$(BIN)/pytest --numprocesses 2 tests/install --junitxml reports/junit-install.xml

# KILLS and SEED choose another run.
chaos: setup
	$(BIN)/python -m hil.chaos $(if $(KILLS),--kills $(KILLS)) $(if $(SEED),--seed $(SEED))

BENCHMARKS := trips start history hook status_line commands watch firmware jobs routing pace context messages handoff pipeline webhooks waits redaction risk

# A missed target fails the run, but only after the rest have had their turn.
bench: setup
	@missed=; for name in $(BENCHMARKS) $(if $(RETRIEVAL),retrieval); do \
		echo "== $$name"; \
		case $$name in retrieval) set -- "$(RETRIEVAL)";; start) set -- $(HERMES);; *) set --;; esac; \
		$(BIN)/python -m benchmarks.$$name "$$@" || missed="$$missed $$name"; \
	done; [ -z "$$missed" ] || { echo "Missed:$$missed"; exit 1; }

agent-clis: setup
	@$(BIN)/python -m tests.real_agents.install

# No more workers than this: Codex and Copilot give up on an MCP server that a busy machine starts slowly.
test-agents: agent-clis
	@command -v tmux >/dev/null || { echo "These tests need tmux: sudo apt install tmux, or brew install tmux"; exit 1; }
	$(BIN)/pytest --numprocesses 3 tests/real_agents --junitxml reports/junit-agents.xml

test-voice: setup
	@$(PIP) --constraint constraints.txt --editable '.[voice]' piper-tts safetensors
	$(BIN)/python -m tests.voice.models
	$(BIN)/pytest tests/voice --junitxml reports/junit-voice.xml

docs: setup
	$(BIN)/python -m tests.reference.pages

lint: setup $(STUBS)/.installed $(BIOME)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --config-file firmware/mypy.ini
	$(BIN)/lint-imports
	$(BIOME) lint --error-on-warnings
