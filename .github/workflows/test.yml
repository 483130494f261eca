name: Test
on: [push, pull_request]
permissions:
  contents: read
env:
  ORT_DISABLE_TELEMETRY: "1"
  RUSTUP_TOOLCHAIN: "1.100"

jobs:
  everything:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - run: rustup toolchain install 1.100 --profile default
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - run: sudo apt-get update && sudo apt-get install -y mesa-vulkan-drivers libvulkan1
      # The trial of a cluster makes namespaces of its own.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test

  engine:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v6
      - run: rustup toolchain install 1.100 --profile default
      - run: cargo run --locked -- setup
      - run: cargo test --locked

  licences:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - uses: EmbarkStudios/cargo-deny-action@v2
        with:
          command: check licenses sources
