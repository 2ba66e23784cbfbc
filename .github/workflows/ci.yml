name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  # The oldest that Cargo.toml allows.
  RUSTUP_TOOLCHAIN: 1.95.0
  CARGO_INCREMENTAL: 0

defaults:
  run:
    shell: bash

jobs:
  # On Debian the scripts install what they need. They draw with Mesa's software driver.
  linux:
    runs-on: ubuntu-latest
    container: rust:1.95.0-bookworm
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup component add clippy rustfmt
      - uses: Swatinem/rust-cache@v2
      - run: make lint
      - run: make test

  # Windows draws with Direct3D 12 on its software adapter, and macOS with Metal.
  native:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: windows-latest
            install: choco install ffmpeg --no-progress
          - os: macos-latest
            install: brew install ffmpeg
    runs-on: ${{ matrix.os }}
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: Swatinem/rust-cache@v2
      - run: ${{ matrix.install }}
      - run: python -m pip install jsonschema==4.26.0 -r python/tests/requirements.txt
      - name: Build the wheel, with the licences of what it links
        run: |
          python packaging/licences.py "$(rustc --print host-tuple)" vizir-python --output .
          python -m pip wheel --no-deps --wheel-dir target/wheels .
          python -m pip install target/wheels/*.whl
      - run: vizir demo --frame 140 --size 640x360 -o target/demo.png
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: |
            target/wheels/*.whl
            target/demo.png
      - run: cargo test --workspace --locked --no-fail-fast
      - run: python -m pytest
        if: ${{ !cancelled() }}

  dist:
    if: startsWith(github.ref, 'refs/tags/') || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    container: rust:1.95.0-bookworm
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: make dist
      - run: make check-dist
      - run: make windows-test
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: target/dist/

  # The archive was cross-built. Here it runs on Windows itself, and MSVC links its library.
  windows-archive:
    needs: dist
    runs-on: windows-latest
    timeout-minutes: 30
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
      - run: |
          unzip -q vizir-*-windows-x86_64.zip
          mv vizir-*-windows-x86_64 vizir
          vizir/bin/vizir.exe demo --frame 140 --size 640x360 -o demo.png
          cmake -S vizir/share/vizir/examples/c -B build -DCMAKE_PREFIX_PATH="$PWD/vizir"
          cmake --build build --config Release
          build/Release/from_memory.exe square.ppm
