# A tag such as v0.1.0 gives a draft release with wheels, Debian packages and the sources. Nothing goes to PyPI.
name: release

on:
  push:
    tags: [v*]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    container: debian:12
    timeout-minutes: 90
    steps:
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD"
      - name: The tag is the version
        run: grep -Fx "VERSION := ${GITHUB_REF_NAME#v}" Makefile
      - run: deploy/packages.sh install build test python deb
      - run: make check
      - run: make test-packages
      - run: make deb dist
      - run: mkdir release && cp build/wheels/*.whl build/*.deb build/*.tar.gz release
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: release

  draft:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: built
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          mkdir release && cd release
          find ../built -type f -exec cp {} . ';'
          sha256sum -- * >../SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes "See CHANGELOG.md." ./* ../SHA256SUMS
