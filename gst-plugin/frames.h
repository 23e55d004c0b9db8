/* Puts buffers into the canonical form of docs/format.md, and gives them to a recorder. */
#pragma once

#include "coding.h"
#include "video-layout.h"

#include <gst/audio/audio.h>

typedef enum {
  GST_TREE_KECCAK_OPAQUE,
  GST_TREE_KECCAK_VIDEO,
  GST_TREE_KECCAK_PCM,
  GST_TREE_KECCAK_CODED,
} GstTreeKeccakKind;

/* All zeros is a stream without caps. */
typedef struct {
  GstTreeKeccakKind kind;
  char format[256];
  GstTreeKeccakVideoLayout video;
  GstAudioInfo audio;
  TkCanon *canon; /* once the stream has been coded */
} GstTreeKeccakFrames;

void gst_tree_keccak_frames_clear (GstTreeKeccakFrames *frames);

/* Whether @caps are of audio or video, and not of a container. */
gboolean gst_tree_keccak_caps_are_frames (const GstCaps *caps);

gboolean gst_tree_keccak_frames_set_caps (
    GstTreeKeccakFrames *frames, const GstCaps *caps, GError **error);

/* May keep a reference to @buffer for a moment. Sets no error where the recorder has reported one.
 */
gboolean gst_tree_keccak_frames_write (const GstTreeKeccakFrames *frames, GstBuffer *buffer,
    TkPeriod time, TkRecorder *recorder, GError **error);
