name: Pull request

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, command: .ci/run }
          # The linters' results do not depend on the platform.
          - { os: windows-latest, command: scripts/test }
          - { os: macos-latest, command: scripts/test }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
      - run: rustup toolchain install 1.100 --no-self-update && rustup default 1.100
      - run: ${{ matrix.command }}
