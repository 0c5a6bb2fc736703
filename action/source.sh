#!/usr/bin/env bash
# Names the action's source by its content, since a branch's name stays the same when the branch moves.
set -euo pipefail
cd "$GITHUB_ACTION_PATH"

hash=$(find . -name .git -prune -o -type f -print | LC_ALL=C sort | git hash-object --no-filters --stdin-paths | git hash-object --stdin)
echo "hash=$hash" >>"$GITHUB_OUTPUT"
echo "go=$(sed -n 's/^go //p' go.mod)" >>"$GITHUB_OUTPUT"
echo "$RUNNER_TEMP/preadmit/bin" >>"$GITHUB_PATH"
