name: checks

on:
  pull_request:

permissions:
  contents: read

concurrency:
  group: checks-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - &checkout
        uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - &node
        uses: actions/setup-node@a0853c24544627f65ddf259abe73b1d18a591444 # v5.0.0
        with:
          node-version: 20
      - &micromamba
        name: Install micromamba
        run: |
          "$CONDA/bin/conda" create -y -q -p "$RUNNER_TEMP/mamba" --override-channels -c conda-forge micromamba=2.9.0
          mkdir "$RUNNER_TEMP/bin"
          ln -s "$RUNNER_TEMP/mamba/bin/micromamba" "$RUNNER_TEMP/bin/"
          echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"
      # The mount tests need a namespace of their own, which Ubuntu denies by default.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: bash .ci/run --no-wine

  newest-node:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - *checkout
      - uses: actions/setup-node@a0853c24544627f65ddf259abe73b1d18a591444 # v5.0.0
        with:
          node-version: lts/*
      - *micromamba
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: npm ci
      - run: npm run test:core
      # The binary is tested with the Node that release.yml builds it with.
      - uses: actions/setup-node@a0853c24544627f65ddf259abe73b1d18a591444 # v5.0.0
        with:
          node-version: 24
      - run: npm run test:install

  wine:
    runs-on: ubuntu-24.04
    timeout-minutes: 25
    steps:
      - *checkout
      - *node
      - *micromamba
      - run: npm ci
      - run: npm run test:wine

  windows-build:
    runs-on: &windows ${{ vars.WINDOWS_RUNNER || 'windows-2022' }}
    timeout-minutes: 15
    defaults: &powershell
      run:
        shell: pwsh
    steps:
      - *checkout
      - *node
      - run: npm ci
      - run: npm run typecheck
      - run: npm run package

  windows-native-tests:
    runs-on: *windows
    timeout-minutes: 60
    defaults: *powershell
    steps:
      - *checkout
      - *node
      - run: npm ci
      - run: npm run test:core
      - run: npm run test:host

  macos:
    runs-on: macos-15
    timeout-minutes: 45
    steps:
      - *checkout
      - *node
      - run: npm ci
      - run: npm run test:core
      - run: npm run test:host

  # Left out of the aggregate, but red when it fails.
  windows-coverage:
    runs-on: *windows
    timeout-minutes: 60
    defaults: *powershell
    steps:
      - *checkout
      - *node
      - run: npm ci
      - run: npm run coverage

  windows-observational:
    runs-on: *windows
    timeout-minutes: 20
    continue-on-error: true
    defaults: *powershell
    steps:
      - *checkout
      - *node
      - run: npm ci
      - run: npm run lint
      - run: npm run docs:check
      - run: npm run test:install

  all-checks:
    name: all checks passed
    # Otherwise a failed job would skip this one, and GitHub counts a skipped check as passed.
    if: always()
    needs: [linux, newest-node, wine, windows-build, windows-native-tests, macos]
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions: {}
    steps:
      - env:
          RESULTS: ${{ join(needs.*.result, ' ') }}
        run: |
          echo "$RESULTS"
          for result in $RESULTS; do [ "$result" = success ] || exit 1; done
