#!/usr/bin/env bash
# Makes docs/report.png: the HTML report of a change to examples/gitops. It needs preadmit, git and chromium on PATH.
set -euo pipefail
top=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cp -r "$top/examples/gitops" "$work/shop"
cd "$work/shop"
git init --quiet --initial-branch main
git remote add origin https://git.example.com/shop.git
git add --all
git -c user.name=example -c user.email=example@example.com commit --quiet --message Start

# The change brings a new image, drops a claim by mistake, and gives prod a value that its CRD refuses.
edit() { sed "$1" "$2" >"$work/edited" && cp "$work/edited" "$2"; }
edit 's/shop:1.4.2/shop:1.5.0/' apps/shop/base/deployment.yaml
edit '/uploads/d' apps/shop/base/kustomization.yaml
cat >>apps/shop/prod/kustomization.yaml <<'YAML'
patches:
  - target: {kind: Backup}
    patch: "- {op: replace, path: /spec/keepDays, value: 0}"
YAML
preadmit plan --offline --base main --output html >"$work/report.html" || test $? -eq 1

flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync)
if [ "$(id -u)" = 0 ]; then flags+=(--no-sandbox); fi
chromium "${flags[@]}" --user-data-dir="$work/profile" --hide-scrollbars --disable-lcd-text --window-size=1200,980 \
  --screenshot="$top/docs/report.png" "file://$work/report.html"
