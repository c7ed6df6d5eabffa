# Builds what a release holds, and leaves it as an artifact of the run. Publishing needs accounts, and is done by hand.
name: release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  binaries:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 15
    steps:
      - &checkout
        uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - &node
        uses: actions/setup-node@a0853c24544627f65ddf259abe73b1d18a591444 # v5.0.0
        with:
          # Each binary holds this Node. From 25 it needs libatomic, which slim images lack.
          node-version: 24
      - run: npm ci
      - run: npm run package:binary
      - run: ./run-context-*-* --version
      - uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: binary-${{ matrix.runner }}
          path: run-context-*-*
          if-no-files-found: error

  release:
    needs: binaries
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - *checkout
      - *node
      - run: npm ci
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          pattern: binary-*
          merge-multiple: true
      - run: bash scripts/release.sh "$GITHUB_REF_NAME"
      - uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: release
          path: out/release
          if-no-files-found: error
