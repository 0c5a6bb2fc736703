#!/usr/bin/env bash
# Writes report.md and report.html to REPORT_DIR. The verdict goes into the output exit-code, and does not fail this script.
set -euo pipefail
export XDG_CACHE_HOME=$RUNNER_TEMP/preadmit/cache
mkdir -p "$REPORT_DIR"
rm -f "$REPORT_DIR/report.md" "$REPORT_DIR/report.html"

# read splits at white space, and expands nothing. It "fails" at the end of its input.
read -r -d '' -a words <<<"${PLAN_ARGS:-}" || true
command=(preadmit plan)
status=0

if [ "${GITHUB_EVENT_NAME:-}" = pull_request_target ]; then
  echo "::error::Use the event pull_request. pull_request_target checks out the base, in which there is no change to judge."
  status=2
elif [ -n "${GITHUB_BASE_REF:-}" ]; then
  # The merge base is right both for GitHub's merge commit and for the head of the branch.
  if base=$(git merge-base "refs/remotes/origin/$GITHUB_BASE_REF" HEAD); then
    command+=(--base "$(git rev-parse --short=12 "$base")")
  else
    echo "::error::The checkout lacks the target branch. Give actions/checkout the input fetch-depth: 0."
    status=2
  fi
fi

if [ "$status" = 0 ]; then
  command+=(${words[@]+"${words[@]}"})
  "${command[@]}" --output markdown >"$REPORT_DIR/report.md" || status=$?
fi
if [ -s "$REPORT_DIR/report.md" ]; then
  # The second run finds its renders in the cache.
  "${command[@]}" --output html >"$REPORT_DIR/report.html" 2>/dev/null || true
else
  # This replaces an earlier comment, which may say "passed".
  printf '## preadmit could not run\n\nThe log of the job says why.\n' >"$REPORT_DIR/report.md"
fi

echo "exit-code=$status" >>"$GITHUB_OUTPUT"
if [ -d "$XDG_CACHE_HOME/preadmit/charts" ]; then echo "has-charts=true" >>"$GITHUB_OUTPUT"; fi
