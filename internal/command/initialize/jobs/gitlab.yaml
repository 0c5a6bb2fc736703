# Tells on each merge request what Argo CD would do. Include this file in .gitlab-ci.yml.
# For a comment, add a masked variable PREADMIT_TOKEN: a project access token with the role Reporter and the scope api.
preadmit:
  image: golang:1.26
  interruptible: true
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    # Replace "main" with a commit of preadmit, so that you choose when it changes.
    PREADMIT_VERSION: main
    # With every branch and tag at hand, an app that is pinned to one needs no login.
    GIT_DEPTH: "0"
  # All merge requests share this. It has no renders, which may hold Secrets.
  cache:
    key: preadmit-$PREADMIT_VERSION
    when: always
    paths:
      - .preadmit-ci/bin
      - .preadmit-ci/preadmit/catalogs
      - .preadmit-ci/preadmit/charts
      - .preadmit-ci/preadmit/resolved
  artifacts:
    when: always
    expose_as: preadmit report
    paths: [.preadmit-ci/report.html]
  script:
    - |
      work=$CI_PROJECT_DIR/.preadmit-ci
      mkdir -p "$work" && echo '*' > "$work/.gitignore"
      [ -x "$work/bin/preadmit" ] || GOBIN=$work/bin go install "github.com/preadmit/preadmit@$PREADMIT_VERSION"
    - |
      base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
      plan() { XDG_CACHE_HOME=$work "$work/bin/preadmit" plan --base "$base" "$@"; }
      status=0
      plan --output markdown > "$work/report.md" || status=$?
      plan --output html > "$work/report.html" 2> /dev/null || true
      [ -s "$work/report.md" ] || echo '## preadmit could not run' > "$work/report.md"
    - |
      set -o pipefail
      marker='<!-- preadmit: plan -->'
      notes=projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes
      api() { curl -sS --fail --max-time 60 --header @<(echo "PRIVATE-TOKEN: $PREADMIT_TOKEN") "$CI_API_V4_URL/$1" "${@:2}"; }
      comment() {
        command -v jq > /dev/null || { apt-get update -qq && apt-get install -qq jq; } || return
        me=$(api user | jq -e .id) || return
        page=1 own='' list=''
        until [ -n "$own" ] || [ "$list" = '[]' ]; do
          list=$(api "$notes?per_page=100&page=$page" | jq -ce .) || return
          page=$((page + 1))
          own=$(jq --argjson me "$me" --arg marker "$marker" \
            'first(.[] | select(.author.id == $me and (.body | startswith($marker))).id)' <<< "$list") || return
        done
        { echo "$marker"; cat "$work/report.md"; printf '\n[The full report](%s/artifacts/browse)\n' "$CI_JOB_URL"; } |
          api "$notes${own:+/$own}" --request "$([ -n "$own" ] && echo PUT || echo POST)" --data-urlencode body@- --output /dev/null
      }
      if [ -z "${PREADMIT_TOKEN:-}" ] || ! comment; then echo 'No comment was written. The report is an artifact of this job.'; fi
    - exit "$status"
