name: ci

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  # Debian 12, since clang-format's output differs between releases.
  checks:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 90
    steps:
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD"
      - run: .ci/run

  platforms:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        platform: [debian13, musl, aarch64, macos]
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq debian-archive-keyring
      - if: matrix.platform == 'macos'
        run: |
          python3 -m venv "$RUNNER_TEMP/zig"
          "$RUNNER_TEMP/zig/bin/pip" install -q 'ziglang==0.15.*'
          echo "ZIG=$RUNNER_TEMP/zig/bin/python -m ziglang" >>"$GITHUB_ENV"
      - run: sudo --preserve-env=ZIG make test-platform/${{ matrix.platform }}

  action:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - name: A good export passes
        uses: ./
        with:
          command: compat docs/examples/exports/baseline.json docs/examples/exports/net.onnx
      - name: A broken one fails
        id: broken
        continue-on-error: true
        uses: ./
        with:
          command: verify *.onnx
          working-directory: docs/examples/exports
      - env:
          OUTCOME: ${{ steps.broken.outcome }} ${{ steps.broken.outputs.verdict }}
          REPORT: ${{ steps.broken.outputs.report }}
        run: |
          test "$OUTCOME" = "failure no"
          grep declared-dynamic "$REPORT"
