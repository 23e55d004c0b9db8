#!/usr/bin/env bash
# Hashes the camera's own pixels, before any encoder, and checks them in a lossless master. The
# lossy copy for viewing has other pixels, so it gets a manifest of its file instead. The files stay
# in the current folder.
set -euo pipefail

gst-launch-1.0 -q -e \
  videotestsrc pattern=ball num-buffers=90 ! video/x-raw,format=NV12 \
  ! treekeccak manifest=master.frames.tkm ! videoconvert ! video/x-raw,format=I420 ! tee name=both \
  both. ! queue ! avenc_ffv1 ! matroskamux ! filesink location=master.mkv \
  both. ! queue ! x264enc tune=zerolatency ! mp4mux ! treekeccaksink location=viewing.mp4

treekeccak verify master.mkv viewing.mp4
