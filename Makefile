# Shortcuts for Linux and macOS. Each is a few plain commands, which the README gives for Windows.

HNEFI := $(or $(CARGO_TARGET_DIR),target)/release/hnefi
export ORT_DISABLE_TELEMETRY := 1

# Python environments are named for what is in them, and shared by all clones.
PYTHON ?= python3
ENVIRONMENTS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/hnefi
environment_key = $(shell $(PYTHON) -c "import hashlib, sys; \
	print(hashlib.sha256(sys.version.encode() + open('$1', 'rb').read()).hexdigest()[:16])")
install_environment = test -e "$1/complete" || { \
	echo "Installing $2 in $1" && $(PYTHON) -m venv "$1" && \
	"$1/bin/pip" install --quiet --no-compile -r $2 && touch "$1/complete"; }

.PHONY: run build runtime check fuzz test lint engine-test webgpu-test neon-test race-test fairness growth \
	dist championship

run: build
	@$(HNEFI) $(ARGS)

build:
	@cargo build --release --locked

runtime: build
	@$(HNEFI) setup

# What to run after each edit. Any build will do to install the runtime, which a few tests need.
check: lint
	@test -x $(HNEFI) || cargo build --release --locked
	@$(HNEFI) setup
	cargo test --locked --lib

test: lint engine-test webgpu-test page-test trainer-test python-test cluster-test

# SCALE times the cases of `make test`, from a seed that is new each time unless SEED is given.
fuzz:
	HNEFI_FUZZ_SCALE=$(or $(SCALE),100) HNEFI_FUZZ_SEED=$(or $(SEED),$(shell date +%s)) \
		cargo test --locked --test engine fuzz

lint:
	@{ cargo fmt --version && cargo clippy --version; } >/dev/null 2>&1 || rustup component add rustfmt clippy
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings

engine-test: runtime
	cargo test --locked

webgpu-test: build
	@tests/webgpu $(HNEFI) "$(ENVIRONMENTS)/webgpu"

# The kernels' tests on an emulated Arm processor.
neon-test:
	@tests/neon

# The tests that have threads, under ThreadSanitizer. It needs the standard library built with it.
race-test:
	@rustup component add rust-src
	RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Zsanitizer=thread cargo test --locked -Zbuild-std --lib \
		--target $(shell rustc --print host-tuple) --config 'profile.dev.package."*".opt-level=0' -- \
		search::tests net::device net::cache --skip with_no_network

fairness: build trainer-env
	@$(TRAINER_PYTHON) studies/fairness.py $(HNEFI)

growth: build trainer-env
	@$(TRAINER_PYTHON) studies/growth.py $(HNEFI)

# TAFLZERO is its program and NET its network. docs/taflzero.md has the rest.
championship: build
	@test -n "$(TAFLZERO)" -a -f "$(NET)" || { echo "Give TAFLZERO=PROGRAM and NET=FILE.onnx" >&2; exit 1; }
	@$(HNEFI) match --championship --same-device --live \
		--out "$(or $(OUT),championship).jsonl" --html "$(or $(OUT),championship).html" \
		--engine 'name=Hnefi,cmd="$(HNEFI)" $(ARGS)' \
		--engine 'name=TaflZero,protocol=uci,cmd="$(TAFLZERO)" --net "$(NET)"'

# GPU=cuda or GPU=webgpu packs that runtime instead of the CPU's.
dist: build
	@$(HNEFI) setup $(if $(GPU),--$(GPU))
	@dist/pack $(HNEFI) target/dist $(GPU)

include models/trainer/trainer.mk models/trainer/cluster.mk tests/page/page.mk protocol/python/python.mk
