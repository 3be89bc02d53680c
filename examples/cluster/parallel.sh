#!/bin/sh
# Runs a study in shards with GNU parallel, and merges them: parallel.sh SHARDS SCENARIO [FLAGS...]
# For other machines add --sshlogin to PARALLEL; they need the binary and this folder at the same paths.
set -eu
shards=$1
shift
seq "$shards" | parallel --quote --workdir . --halt soon,fail=1 cachedrill run "$@" --jobs 1 --shard "{}/$shards" --out "shards/{}"
cachedrill report $(seq -f 'shards/%g' "$shards")
