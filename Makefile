PYTHON ?= python3
BIN := .venv/bin
TORCH := torch==2.13.0

.PHONY: demo test lint install

demo: install
	$(BIN)/vitalnotes demo --overwrite

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

# PyPI's PyTorch for Linux brings gigabytes of CUDA. With no GPU, look first for a CPU build: where
# pip is set to look, then in PyTorch's own index. If neither has one, the next step takes PyPI's.
# pip compiles on one core, and compileall on all. Some libraries ship files that do not compile.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	@if [ "$$(uname)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1; then \
		$(BIN)/pip install -q --no-compile "$(TORCH)+cpu" 2>/dev/null \
		|| $(BIN)/pip install -q --no-compile --retries 1 "$(TORCH)" --index-url https://download.pytorch.org/whl/cpu \
		|| echo "No CPU build of PyTorch was found, so the default one is installed."; \
	fi
	$(BIN)/pip install -q --no-compile -e ".[dev]"
	$(BIN)/python -W ignore -m compileall -qq -j 0 -x /tests/ .venv/lib src || true
	touch $@
