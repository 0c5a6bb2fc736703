# Comments on each pull request with what Argo CD would do. Its place is .github/workflows/.
name: preadmit plan

on:
  pull_request:
  # Only a cache of the default branch serves every pull request. This run fills it, and findings do not fail it.
  push:
    branches: [main]

permissions:
  contents: read
  pull-requests: write

# An earlier run must not write its comment over that of a later one.
concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          # With every branch and tag at hand, an app that is pinned to one needs no login.
          fetch-depth: 0
          persist-credentials: false
      # Replace "main" with a commit of preadmit, so that you choose when it changes.
      - uses: preadmit/preadmit@main
