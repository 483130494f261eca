name: Release archives
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
env:
  ORT_DISABLE_TELEMETRY: "1"
  RUSTUP_TOOLCHAIN: "1.100"

jobs:
  archive:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      - run: rustup toolchain install 1.100 --profile default
      - if: runner.os == 'Linux'
        run: make dist
      - if: runner.os != 'Linux'
        run: |
          cargo install --locked --path . --root target/stage
          cp README.md LICENSE-* target/stage/bin
          cargo tree --locked --edges normal --prefix none --format '{p}: {l}' | sort -u >target/stage/bin/crates.txt
          mkdir target/dist
          tar -C target/stage/bin -czf "target/dist/hnefi-$RUNNER_OS-$RUNNER_ARCH.tar.gz" .
      - uses: actions/upload-artifact@v6
        with:
          name: hnefi-${{ matrix.os }}
          path: target/dist/*.tar.gz
