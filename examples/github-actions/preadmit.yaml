# Copy this to .github/workflows/. It builds preadmit from source, so set two repository variables:
# PREADMIT_REPOSITORY, as owner/name, and PREADMIT_COMMIT, the full ID of the commit to build.
name: preadmit

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      # These two are only for the upload to code scanning.
      actions: read
      security-events: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - id: cache
        uses: actions/cache@v4
        with:
          path: ~/go/bin/preadmit
          key: preadmit-${{ runner.os }}-${{ runner.arch }}-${{ vars.PREADMIT_COMMIT }}
      - if: steps.cache.outputs.cache-hit != 'true'
        uses: actions/checkout@v5
        with:
          repository: ${{ vars.PREADMIT_REPOSITORY }}
          ref: ${{ vars.PREADMIT_COMMIT }}
          # check does not enter hidden folders.
          path: .preadmit-source
          persist-credentials: false
      - if: steps.cache.outputs.cache-hit != 'true'
        uses: actions/setup-go@v6
        with:
          go-version-file: .preadmit-source/go.mod
          cache: false
      - if: steps.cache.outputs.cache-hit != 'true'
        run: go install -C .preadmit-source .
      - run: echo "$HOME/go/bin" >> "$GITHUB_PATH"

      # Only charts need Helm.
      - uses: azure/setup-helm@v4

      - id: check
        name: Annotate the pull request
        run: preadmit check . --output github

      # Leave out these two steps where code scanning is not turned on.
      - id: sarif
        name: Write SARIF
        if: ${{ !cancelled() && steps.check.outcome != 'skipped' && github.event_name == 'push' }}
        run: preadmit check . --output sarif > preadmit.sarif || test $? -eq 1
      - if: ${{ !cancelled() && steps.sarif.outcome == 'success' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: preadmit.sarif
