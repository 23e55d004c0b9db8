#!/usr/bin/env bash
# Records a consult whose picture and sound are under one seal, and checks what an archive might
# make of it. It needs ffmpeg, and leaves its files in the current folder.
set -euo pipefail

check() {
  treekeccak verify "$1" --manifest consult.frames.tkm --trust clinic.pub | sed -n 1p || true
}

[[ -f clinic.pem ]] || treekeccak keygen clinic >/dev/null

gst-launch-1.0 -q -e treekeccak name=t manifest=consult.frames.tkm key=clinic.pem comment=true \
  matroskamux name=mux ! filesink location=consult.mkv \
  videotestsrc pattern=ball num-buffers=180 ! video/x-raw,format=I420 \
  ! x264enc tune=zerolatency key-int-max=60 ! t.sink_0 t.src_0 ! queue ! mux. \
  audiotestsrc num-buffers=300 samplesperbuffer=960 ! opusenc ! t.sink_1 t.src_1 ! queue ! mux.
check consult.mkv

copy=(ffmpeg -v error -y -i consult.mkv)
"${copy[@]}" -c copy archived.ts
check archived.ts

"${copy[@]}" -ss 2 -t 2 -c copy clip.mkv
check clip.mkv

"${copy[@]}" -itsoffset 0.2 -i consult.mkv -map 0:v -map 1:a -c copy shifted.mkv
check shifted.mkv
