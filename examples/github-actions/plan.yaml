# Copy this to .github/workflows/. It builds preadmit from source, so set two repository variables:
# PREADMIT_REPOSITORY, as owner/name, and PREADMIT_COMMIT, the full ID of the commit to build.
name: preadmit plan

on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      # This is the pull request merged into its target, which is the first parent.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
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
          # plan does not enter hidden folders.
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

      # Downloads only: the renders beside them may hold Secrets.
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/preadmit/charts
            ~/.cache/preadmit/resolved
          key: preadmit-charts-${{ github.sha }}
          restore-keys: preadmit-charts-

      - id: plan
        name: Plan
        run: preadmit plan --base HEAD~1 --output markdown > "$RUNNER_TEMP/comment.md"

      # A fork's token may not comment, so the job's summary has the text too.
      - name: Comment
        if: ${{ !cancelled() && steps.plan.outcome != 'skipped' }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          IS_FORK: ${{ github.event.pull_request.head.repo.fork }}
        run: |
          cat "$RUNNER_TEMP/comment.md" >> "$GITHUB_STEP_SUMMARY"
          if [ "$IS_FORK" != true ] && [ -s "$RUNNER_TEMP/comment.md" ]; then
            gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$RUNNER_TEMP/comment.md"
          fi
