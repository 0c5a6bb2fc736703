# Checks charts, kustomizations and manifests one by one, and annotates their lines. Its place is .github/workflows/.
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
      # Replace "main" with a commit of preadmit, so that you choose when it changes.
      - uses: preadmit/preadmit@main
        with:
          install-only: true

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
