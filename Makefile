# Each target installs what it needs. PYTHON=... chooses the interpreter of a new virtual environment.
BIN := .venv/bin
# More processes than two cores have, as many tests wait for daemons.
SPREAD := --numprocesses 4 --dist loadgroup --no-loadscope-reorder
# Else each process would compile the tests again on every run.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help demo stack test test-long check nightly lint bench bench-answers bench-checks bench-builds findings constraints
.NOTPARALLEL:

help:
	@echo 'make demo         build the images, run the headline reproducers, serve the pages (ARGS=--no-serve)'
	@echo 'make stack        run PostgreSQL, Redis, web, beat and a worker, without containers (ARGS=--help)'
	@echo 'make test         lint, the quick tests, and a few real tests of each part (ARGS go to pytest)'
	@echo 'make test-long    all the other tests; CI runs both'
	@echo 'make check        lint, and the quick tests, which need no image, sandbox, server or browser'
	@echo 'make nightly      run the whole catalogue, the SPANK table by itself (ARGS go to crossver run)'
	@echo 'make lint         ruff, mypy, import-linter and shellcheck'
	@echo 'make bench        time crossver beside bare bubblewrap and ReFrame (ARGS=--help)'
	@echo 'make bench-answers  time the answers on a synthetic year of nights (ARGS=--help)'
	@echo 'make bench-checks   compare the cost of 500 checks in a cell with that of 5,000'
	@echo 'make bench-builds   build Slurm and GNU coreutils from source, and run the catalogue on them (ARGS=--help)'
	@echo 'make findings     measure, and rewrite the tables in docs/findings/ (ARGS=--help)'
	@echo 'make constraints  pin the newest releases of the dependencies'

demo:
	@scripts/system-packages.sh demo
	@scripts/venv.sh
	$(BIN)/crossver demo $(ARGS)

stack:
	@scripts/system-packages.sh stack
	@scripts/venv.sh postgres
	@exec $(BIN)/python scripts/stack.py $(ARGS)

test: test-packages lint
	$(BIN)/pytest -m "not long" $(SPREAD) $(ARGS)

test-long: test-packages
	@scripts/venv.sh dev
	$(BIN)/pytest -m long $(SPREAD) $(ARGS)

check: lint
	$(BIN)/pytest -m "not real and not long" $(SPREAD) $(ARGS)

nightly:
	@scripts/system-packages.sh demo
	@scripts/venv.sh
	@scripts/nightly.sh $(ARGS)

lint:
	@scripts/system-packages.sh lint
	@scripts/venv.sh dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/mypy --strict scripts/stack.py scripts/findings.py
	$(BIN)/lint-imports
	scripts/shellcheck.sh

bench: test-packages
	@scripts/venv.sh dev
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt 'reframe-hpc==4.10.*'
	$(BIN)/python -m benchmarks.speed $(ARGS)

bench-answers: test-packages
	@scripts/venv.sh dev
	$(BIN)/python -m benchmarks.answers $(ARGS)

bench-checks:
	@scripts/venv.sh dev
	$(BIN)/python -m benchmarks.checks

bench-builds: test-packages
	@scripts/venv.sh dev
	$(BIN)/python -m benchmarks.builds $(ARGS)

findings:
	@scripts/system-packages.sh demo
	@scripts/venv.sh
	$(BIN)/python scripts/findings.py $(ARGS)

constraints:
	@scripts/system-packages.sh python
	scripts/constraints.sh

.PHONY: test-packages
test-packages:
	@scripts/system-packages.sh test
