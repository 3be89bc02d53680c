#!/bin/sh
# Runs a study as a Slurm job array, and merges it: slurm.sh SHARDS SCENARIO [FLAGS...]
# The nodes need the binary and this folder at the same paths.
set -eu
shards=$1
shift
mkdir -p shards
sbatch --wait --requeue --array="1-$shards" --output=shards/%a.log /dev/stdin "$@" <<'JOB'
#!/bin/sh
exec cachedrill run "$@" --jobs "$SLURM_CPUS_ON_NODE" --out "shards/$SLURM_ARRAY_TASK_ID" \
  --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT"
JOB
cachedrill report $(seq -f 'shards/%g' "$shards")
