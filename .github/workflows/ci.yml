name: ci
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  # .ci/servers installs Debian's packages, as root.
  all:
    runs-on: ubuntu-latest
    container: golang:1.26-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: {node-version: 22}
      - run: apt-get update && apt-get install --yes --no-install-recommends default-jdk-headless maven zip
      - run: git config --global --add safe.directory "$PWD"
      - run: .ci/run

  grafana:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      # The test skips where Docker fails, and a skip must not pass here.
      - run: |
          go test -v -tags servers -run '^TestRealGrafana$' ./dashboards | tee grafana.log
          grep -q '^--- PASS: TestRealGrafana' grafana.log && ! grep -q -- '--- SKIP' grafana.log
        shell: bash
        env:
          WEIR_TEST_GRAFANA_IMAGE: grafana/grafana:12.2.0

  image:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: docker build --tag weir .
      - run: docker run --rm --volume project:/project weir init
      - run: docker run --rm --volume project:/project weir test

  installed:
    strategy:
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      - run: go install ./cmd/weir
      - run: weir init && weir test && weir test --on kafka
        shell: bash
        working-directory: ${{ runner.temp }}
