#!/usr/bin/env bash
# Counts the bank conflicts of the leaf kernels that use shared memory, in both layouts, with Nsight
# Compute. It needs the right to read the GPU's counters.
#
#   tools/papers/bank-conflicts.sh BUILD_FOLDER
set -euo pipefail
papers=${1:?usage: tools/papers/bank-conflicts.sh BUILD_FOLDER}/tools/papers/treekeccak-papers
message=$(mktemp)
trap 'rm -f "$message"' EXIT
head -c 8M /dev/urandom >"$message"

# A conflict makes an access take more passes (wavefronts) than it ideally would. The hardware's own
# counter of conflicts also counts the turns that shared memory loses to global loads.
passes=memory_l1_wavefronts_shared,memory_l1_wavefronts_shared_ideal
conflicts=l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum

for team in sheets planes lanes; do
  for layout in "" --plain-layout; do
    echo "== $team $layout"
    ncu --clock-control none --launch-count 1 --metrics "$passes,$conflicts" \
      "$papers" lee --team "$team" $layout "$message" 2>&1 | grep -E '_shared|ERROR'
  done
done
