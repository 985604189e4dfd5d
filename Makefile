# Every target first creates the environment in .environment, if it is not there. `make book CONDA=` uses a venv
# and pip even where conda is installed.
CONDA ?= $(shell command -v micromamba || command -v mamba || command -v conda || echo "$${MAMBA_EXE:-$$CONDA_EXE}")
PYTHON ?= python3
RUN := .environment/bin/python

export PATH := $(CURDIR)/.environment/bin:$(PATH)
export JUPYTER_PREFER_ENV_PATH := 1
# A chapter's kernel starts in notebooks/, so it needs the data folder's whole path.
override SMILEID_DATA := $(if $(filter /% ~%,$(firstword $(SMILEID_DATA))),,$(CURDIR)/)$(or $(SMILEID_DATA),data)
export SMILEID_DATA

.PHONY: book test lab data bench environment

# These two keep every core busy with processes, and more threads would only get in their way.
book test: export OMP_NUM_THREADS := 1
book test: export OPENBLAS_NUM_THREADS := 1

book: environment
	$(RUN) -m book.build

test: environment
	$(RUN) -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(OPTIONS)

lab: export JUPYTER_CONFIG_PATH := $(CURDIR)/book/jupyter
lab: environment
	$(RUN) -m jupyterlab --allow-root --LabApp.default_url=/lab/tree/notebooks/five_minutes.py $(OPTIONS)

data: environment
	$(RUN) -c "import smileid; print(smileid.datasets.download_london())"

bench: environment .environment/.peers
	$(RUN) -m benchmarks $(OPTIONS)

environment: .environment/.installed .environment/.kernels

# numba's cache does not notice when a kernel that another file calls has changed.
.environment/.kernels: $(shell grep -rl --include='*.py' '^@kernel' src) | .environment/.created
	find src -name '*.nb[ic]' -delete
	touch $@

.environment/.created:
ifneq ($(CONDA),)
	"$(CONDA)" env create --yes --prefix "$(CURDIR)/.environment" --file environment.yml
else
	@$(PYTHON) -c "import sys; sys.version_info >= (3, 11) or sys.exit('Needs Python 3.11 or later: set PYTHON.')"
	$(PYTHON) -m venv .environment
endif
	touch $@

.environment/.installed: pyproject.toml | .environment/.created
	$(RUN) -m pip install --quiet --editable ".[test]"
	touch $@

.environment/.peers: .environment/.installed
	$(RUN) -m pip install --quiet --editable ".[bench]"
	touch $@
