# Weir is built from source. Set the repository variable WEIR_REPOSITORY to the
# owner/name of your clone of it, and the secret WEIR_CLONE_TOKEN if that is private.
name: weir
on: [push, pull_request]
permissions:
  contents: read
jobs:
  scenarios:
    runs-on: ubuntu-latest
    steps:
      - name: Require WEIR_REPOSITORY
        if: vars.WEIR_REPOSITORY == ''
        run: echo "Set the repository variable WEIR_REPOSITORY to your clone of Weir." && exit 1
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.WEIR_REPOSITORY }}
          token: ${{ secrets.WEIR_CLONE_TOKEN || github.token }}
          path: .weir-source
      - uses: actions/setup-go@v5
        with:
          go-version-file: .weir-source/go.mod
          cache-dependency-path: .weir-source/go.sum
      - run: go install -C .weir-source ./cmd/weir
      - run: weir check
      - run: weir test --format pretty --format junit:reports/weir.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: weir-report
          path: reports/
