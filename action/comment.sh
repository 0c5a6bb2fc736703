#!/usr/bin/env bash
# Puts the report into the job's summary and, if the token may write, into this job's one comment on the pull request.
set -euo pipefail

marker="<!-- preadmit: $NAME -->"
body=$REPORT_DIR/comment.md
{
  echo "$marker"
  cat "$REPORT_DIR/report.md"
  if [ -n "${REPORT_URL:-}" ]; then printf '\n[The full report](%s)\n' "$REPORT_URL"; fi
} >"$body"
cat "$body" >>"$GITHUB_STEP_SUMMARY"
if [ "$COMMENT" != true ] || [ -z "${NUMBER:-}" ]; then exit 0; fi

# The token is read from a pipe, where no list of processes shows it.
api() {
  curl --silent --show-error --fail --max-time 60 --header @<(echo "Authorization: Bearer $TOKEN") \
    --header 'Accept: application/vnd.github+json' "$GITHUB_API_URL/$1" "${@:2}"
}

comment() {
  local issues=repos/$GITHUB_REPOSITORY/issues page=1 list='' own='' me
  # A workflow's or an app's token has no user. Anyone can type the marker, so the author must fit too.
  me=$(api user 2>/dev/null | jq -r .login) || me=
  until [ -n "$own" ] || [ "$list" = '[]' ]; do
    list=$(api "$issues/$NUMBER/comments?per_page=100&page=$page" | jq -ce .) || return
    page=$((page + 1))
    own=$(jq --arg me "$me" --arg marker "$marker" 'first(.[]
      | select(if $me == "" then .user.type == "Bot" else .user.login == $me end)
      | select(.body | startswith($marker)).id)' <<<"$list") || return
  done
  local path=$issues/$NUMBER/comments method=POST
  if [ -n "$own" ]; then path=$issues/comments/$own method=PATCH; fi
  jq --raw-input --slurp '{body: .}' "$body" |
    api "$path" --request "$method" --header 'Content-Type: application/json' --data-binary @- --output /dev/null
}

if ! comment; then
  echo "::notice::No comment was written, so see the job's summary. A comment needs pull-requests: write, which a fork's token lacks."
fi
