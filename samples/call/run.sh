#!/usr/bin/env bash
# A signed call between two processes on loopback, through a network that is clean, loses 2% of the
# packets, or alters one. It exits as the receiver does, and leaves its keys in the current folder.
#
#   run.sh clean|lossy|altered [SECONDS]
set -euo pipefail
here=$(dirname "$0")
mode=${1:?usage: run.sh clean|lossy|altered [SECONDS]}

[[ -f clinic.pem ]] || treekeccak keygen clinic >/dev/null
trap 'kill ${receiver:-} ${network:-} 2>/dev/null || true' EXIT

exec 3< <(exec "$here/receive.py" clinic.pub)
receiver=$!
read -ra ports <&3

exec 4< <(exec "$here/network.py" "$mode" "${ports[@]}")
network=$!
read -ra ports <&4

"$here/send.sh" clinic.pem 127.0.0.1 "${ports[@]}" "${@:2}" &
cat <&3
wait "$receiver"
