# Shortcuts for Linux and macOS. Each is a few plain commands, which the README gives for Windows.

HNEFI := $(or $(CARGO_TARGET_DIR),target)/release/hnefi
export ORT_DISABLE_TELEMETRY := 1

.PHONY: run build runtime test lint engine-test

# Without ONNX Runtime the engine is slower, but it plays.
run: build
	@$(HNEFI) setup </dev/null || true
	@$(HNEFI) $(ARGS)

build:
	@cargo build --release --locked

runtime: build
	@$(HNEFI) setup

test: lint engine-test trainer-test

lint:
	@{ cargo fmt --version && cargo clippy --version; } >/dev/null 2>&1 || rustup component add rustfmt clippy
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings

engine-test: runtime
	cargo test --locked

include models/trainer/trainer.mk
