# The first of these that is 3.14 or later. .python-version names the one on which every extra runs.
PYTHON ?= $(shell sh .ci/find-python python$$(cat .python-version) python3 python3.15)
SPARK ?= 4.1.1
BIN := .venv/bin
NATIVE := $(shell find lib -name '*.cpp' -o -name '*.h')
SITE_PACKAGES := $$(echo .venv/lib/*/site-packages)
CORE := .venv/core
INSTALLED := .venv/installed
UV := $(BIN)/uv --system-certs
# Debug symbols would only slow the compilation of dependencies down.
INSTALL := CFLAGS=-g0 CXXFLAGS=-g0 $(UV) pip install --python $(BIN)/python
# Nothing is compiled to bytecode on installing, so the first import must be free to write it.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo quick test long cluster other-spark installs oldest sanitise lint bench quality lock setup neural

demo: $(CORE)
	$(BIN)/corpick demo out/demo

quick: setup
	$(BIN)/pytest -n 2 -m 'not (spark or long or cluster or install)'

test: setup neural .venv/opustrainer
	$(BIN)/pytest -n 2 --dist loadgroup

long: setup neural
	$(BIN)/pytest -n 2 -m long

# The executors get the environment that docs/clusters.md describes: packed, and not editable.
# Azurite, Microsoft's emulator of Azure's storage, needs npm. ONLY=yarn, for one, picks tests.
cluster: setup
	$(INSTALL) --constraint requirements.lock adlfs flask flask-cors gcp-storage-emulator gcsfs \
		'moto[s3]>=5.1' venv-pack
	npm install --silent --ignore-scripts --prefix out/azurite azurite@3
	$(PYTHON) -m venv out/environment
	out/environment/bin/pip install --quiet --no-compile --constraint requirements.lock '.[hdfs,s3]'
	$(BIN)/venv-pack --quiet --force -p out/environment -o out/environment.tar.gz \
		--compress-level 1 --exclude '*/pyspark/jars/*' --exclude '*/tests/*'
	$(BIN)/pytest -m cluster -k '$(ONLY)'

# The tests that reach all that corpick uses of Spark, on the version SPARK and not the locked one.
other-spark: setup
	$(INSTALL) --no-deps --upgrade --target out/spark-$(SPARK) pyspark==$(SPARK)
	PYTHONPATH=$(CURDIR)/out/spark-$(SPARK) SPARK_HOME=$(CURDIR)/out/spark-$(SPARK)/pyspark \
		$(BIN)/pytest tests/spark tests/test_api.py tests/pipeline/test_spark_tables.py \
		tests/pipeline/test_extras.py

# The walk-through too. FROM=wheel, sdist or git picks one.
installs: setup
	$(BIN)/pytest -m install -k '$(FROM)'

oldest: $(BIN)/uv
	$(UV) venv --clear --seed --python $(PYTHON) out/oldest
	CFLAGS=-g0 CXXFLAGS=-g0 $(UV) pip install --python out/oldest --resolution lowest-direct --group test \
		--all-extras --requirement pyproject.toml .
	out/oldest/bin/pytest -n 2 --dist loadgroup

# -S keeps the editable installation off the path. Python itself leaks, so leaks are not looked for.
sanitise: setup
	$(INSTALL) --no-deps --upgrade --target out/sanitised . \
		-Cbuild-dir=out/sanitised-build -Cinstall.strip=false \
		-Ccmake.define.CMAKE_CXX_FLAGS='-g1 -fsanitize=address,undefined -fno-sanitize-recover=all'
	PYTHONPATH=out/sanitised:$(SITE_PACKAGES) ASAN_OPTIONS=detect_leaks=0 \
		LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
		$(BIN)/python -S -m pytest --capture=sys \
		$(addprefix tests/,dedup io models ranking screening selection serving text)

# -S again: the editable installation makes the whole checkout look like a part of the package.
lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	PYTHONPATH=lib:$(SITE_PACKAGES) $(BIN)/python -S $(BIN)/lint-imports
	@$(BIN)/clang-format --dry-run --Werror $(NATIVE)

# Both take their data and peers from ARGS: see docs/performance.md and docs/results.md.
bench: setup
	$(BIN)/python -m benchmarks $(ARGS)

quality: setup neural
	$(BIN)/python -m benchmarks.quality $(ARGS)

lock: $(BIN)/uv
	$(UV) pip compile --quiet pyproject.toml --universal --python-version 3.14 --all-extras --upgrade \
		--group build --group test --group lint --no-annotate \
		--custom-compile-command 'make lock' --output-file requirements-neural.lock
	$(UV) pip compile --quiet pyproject.toml --universal --python-version 3.14 --extra hdfs --extra ja --extra s3 \
		--upgrade --group build --group test --group lint --no-annotate --constraint requirements-neural.lock \
		--custom-compile-command 'make lock' --output-file requirements.lock

# torch is some gigabytes, so the demo and the quick tests go without it.
neural: .venv/neural

.venv/neural: requirements-neural.lock | setup
	$(INSTALL) --quiet --requirement $<
	@touch $@

# OpusTrainer pins an older sentencepiece than the extra `neural` allows, but runs with the newer.
.venv/opustrainer: | neural
	$(INSTALL) --no-deps --target $@ opustrainer==0.5 typo==0.1.5

setup: $(INSTALLED)

$(INSTALLED): $(CORE)
	@echo "== Installing the tools for tests and linting"
	$(INSTALL) --quiet --requirement requirements.lock
	@touch $@

# uv downloads the dependencies in parallel, and builds those without a wheel side by side.
$(CORE): requirements.lock pyproject.toml CMakeLists.txt $(NATIVE) | $(BIN)/uv
	@echo "== Fetching Spark (450 MB) and compiling corpick's C++"
	$(INSTALL) --quiet --constraint requirements.lock cmake nanobind ninja scikit-build-core
	$(INSTALL) --constraint requirements.lock --no-build-isolation-package corpick \
		--reinstall-package corpick --editable .
	@touch $@

$(BIN)/uv:
	@sh .ci/prerequisites "$(PYTHON)" "$(CXX)"
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --no-compile uv
