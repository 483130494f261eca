# The trainer's targets, included from the repository root. docs/training-reference.md explains them.

PRESET ?= cpu
RUN ?= $(or $(XDG_DATA_HOME),$(HOME)/.local/share)/hnefi/runs/$(PRESET)
STARTER := models/starter-10x32
PLAIN := models/plain-10x32.safetensors
# A new run on a CPU carries on from a committed checkpoint: one that SET's design can grow from.
SEPARABLE := models/$(if $(filter channels=32 inner=32,$(SET)),narrow,hnefi).safetensors
START_cpu := $(if $(filter block=plain block=se block=pool block=sight,$(SET)),$(PLAIN),$(SEPARABLE))
START_family := models/family.safetensors

TRAINER_DIR := models/trainer
PYTHON_CODE := . ../../studies ../../tests/page ../../tests/cluster ../../protocol/python
# The fused passes are compiled for this very processor, so they have a folder of their own.
PASSES_DIR := $(abspath $(or $(CARGO_TARGET_DIR),target))/passes
PASSES := $(PASSES_DIR)/release/libhnefi_passes.$(if $(filter Darwin,$(shell uname)),dylib,so)
TRAINER_ENV := $(ENVIRONMENTS)/trainer-$(call environment_key,$(TRAINER_DIR)/requirements.txt)
# Packages are compiled as they are first imported, which is quicker than compiling them all.
TRAINER_VARIABLES = HNEFI="$(abspath $(HNEFI))" PYTHONPATH="$(abspath $(TRAINER_DIR))" \
	HNEFI_PASSES="$(PASSES)" PYTHONDONTWRITEBYTECODE=
TRAINER_PYTHON = $(TRAINER_VARIABLES) "$(TRAINER_ENV)/bin/python"
TRAINER = $(TRAINER_PYTHON) -m hnefi_trainer
TRAINER_SETTINGS = --preset $(PRESET) $(if $(SET),--set $(SET)) \
	$(if $(MINUTES),--minutes $(MINUTES))

.PHONY: train train-pause train-resume train-stop train-report train-publish train-imitate \
	train-distil train-compare trainer-env trainer-test passes

passes:
	@RUSTFLAGS="-C target-cpu=native" cargo build --release --locked -p hnefi-passes --target-dir "$(PASSES_DIR)"

trainer-env:
	@$(call install_environment,$(TRAINER_ENV),$(TRAINER_DIR)/requirements.txt)

train: build passes runtime trainer-env $(if $(CLUSTER),cluster-env)
	@if [ $(PRESET) = gpu ] && nvidia-smi >/dev/null 2>&1; then $(HNEFI) setup --cuda; fi
	@$(TRAINER) run "$(RUN)" $(TRAINER_SETTINGS) --starter $(STARTER).int8.onnx \
		--from "$(or $(FROM),$(START_$(PRESET)),nothing)" $(if $(STARTS),--starts "$(STARTS)") \
		$(if $(CLUSTER),--cluster "$(CLUSTER)")

train-pause train-resume train-stop train-report: train-%: trainer-env
	@$(TRAINER) $* "$(RUN)"

train-publish: trainer-env
	@$(TRAINER) publish "$(RUN)" --out "$(or $(OUT),models/$(if $(filter family,$(PRESET)),family,hnefi))" \
		$(if $(BLEND),--blend "$(BLEND)")

train-imitate: build passes trainer-env
	@$(TRAINER) imitate $(GAMES) $(TRAINER_SETTINGS) --from "$(or $(FROM),nothing)" \
		--out "$(or $(OUT),$(RUN)-imitation)"

train-distil: build passes trainer-env
	@$(TRAINER) distil $(GAMES) $(TRAINER_SETTINGS) --from "$(or $(FROM),nothing)" \
		--teacher "$(or $(TEACHER),models/hnefi.safetensors)" --out "$(or $(OUT),$(RUN)-student)"

train-compare: build passes trainer-env
	@$(TRAINER) compare $(GAMES) $(TRAINER_SETTINGS) --from "$(or $(FROM),nothing)" \
		$(if $(TEACHER),--teacher "$(TEACHER)") \
		$(foreach design,$(DESIGNS),--design $(design)) --out "$(or $(OUT),$(RUN)-designs)"

trainer-test: build passes runtime trainer-env
	cd $(TRAINER_DIR) && $(TRAINER_PYTHON) -m ruff check --config pyproject.toml $(PYTHON_CODE)
	cd $(TRAINER_DIR) && $(TRAINER_PYTHON) -m ruff format --check --config pyproject.toml $(PYTHON_CODE)
	cd $(TRAINER_DIR) && $(TRAINER_PYTHON) -m mypy hnefi_trainer ../../studies ../../tests/cluster/trial.py ../../protocol/python/hnefi
	cd $(TRAINER_DIR) && $(TRAINER_PYTHON) -m pytest -q
