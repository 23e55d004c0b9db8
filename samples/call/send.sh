#!/usr/bin/env bash
# Sends picture and sound over RTP, and their signed records beside them.
#
#   send.sh KEY HOST PICTURE_PORT SOUND_PORT RECORDS_PORT [SECONDS]
set -euo pipefail
key=$1 host=$2 seconds=${6:-6}

exec gst-launch-1.0 -q -e treekeccak name=t key="$key" segment-duration=1000000000 \
  videotestsrc is-live=true pattern=ball num-buffers=$((seconds * 30)) \
  ! video/x-raw,format=I420,framerate=30/1 ! x264enc tune=zerolatency key-int-max=30 \
  ! t.sink_0 t.src_0 ! rtph264pay config-interval=-1 ! udpsink host="$host" port="$3" \
  audiotestsrc is-live=true num-buffers=$((seconds * 50)) samplesperbuffer=960 ! opusenc \
  ! t.sink_1 t.src_1 ! rtpopuspay ! udpsink host="$host" port="$4" \
  t.records ! udpsink host="$host" port="$5"
