#!/bin/sh
# Installed as "helm" and "kustomize" beside preadmit, in a folder that comes first on PATH.
exec "${0%/*}/preadmit" wrap -- "${PREADMIT_PROGRAMS:-/usr/local/bin}/${0##*/}" "$@"
