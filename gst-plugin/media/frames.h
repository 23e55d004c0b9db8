/* Puts buffers into the canonical form of docs/format.md. */
#pragma once

#include "frames/canon.h"
#include "frames/formats.h"
#include "frames/frame-list.h"
#include "frames/headers.h"
#include "video-layout.h"

#include <gst/audio/audio.h>
#include <gst/gst.h>

typedef enum {
  GST_TREE_KECCAK_OPAQUE,
  GST_TREE_KECCAK_VIDEO,
  GST_TREE_KECCAK_PCM,
  GST_TREE_KECCAK_CODED,
} GstTreeKeccakKind;

/* All zeros is track 0, without caps. */
typedef struct {
  guint track;
  gboolean has_first_forms; /* from the next caps on, units are not tidied */
  TkSieve sieve;
  GstTreeKeccakKind kind;
  gboolean is_sound;
  char format[TK_MAX_FORMAT_LENGTH + 1];
  char orientation[TK_MAX_ORIENTATION_LENGTH + 1]; /* empty for upright */
  TkTraits traits;
  GstTreeKeccakVideoLayout video;
  GstAudioInfo audio;
  TkCanon *canon; /* once the stream has been coded */

  /* Of an opaque stream. */
  const char *family; /* its type, where @headers name its format; or NULL */
  TkHeaders headers;
  gboolean repeats_headers; /* of its caps, in buffers that no container stores as packets */
} GstTreeKeccakFrames;

void gst_tree_keccak_frames_clear (GstTreeKeccakFrames *frames);

/* Whether @caps are of audio or video, and not of a container. */
gboolean gst_tree_keccak_caps_are_frames (const GstCaps *caps);

gboolean gst_tree_keccak_frames_set_caps (
    GstTreeKeccakFrames *frames, const GstCaps *caps, GError **error);

/* Follows the orientation. */
void gst_tree_keccak_frames_take_tags (GstTreeKeccakFrames *frames, const GstTagList *tags);

/* @buffer lies in @segment. A picture stays in device memory only where a @gpu will read it, and
 * may be referenced until @taker releases it. Sets no error where @taker fails. */
gboolean gst_tree_keccak_frames_give (GstTreeKeccakFrames *frames, GstBuffer *buffer,
    const GstSegment *segment, const TkBackend *gpu, const TkFrameTaker *taker, GError **error);

/* In opaque.c. For a stream that has no canonical form. */
gboolean gst_tree_keccak_opaque_configure (
    GstTreeKeccakFrames *frames, const GstStructure *caps, GError **error);
gboolean gst_tree_keccak_opaque_give (GstTreeKeccakFrames *frames, const guint8 *data, gsize size,
    const TkFrames *common, const TkFrameTaker *taker, GError **error);

/* In traits.c. What caps say of how the frames are to be shown. */
void gst_tree_keccak_traits_from_caps (TkTraits *traits, const GstStructure *caps);

/* In coding.c. What caps say of a coded stream. */

/* Fills in what they say of @coding, and returns the owner of its configuration; or NULL where the
 * stream has no canonical form. */
GBytes *gst_tree_keccak_coding_read (const GstStructure *caps, TkCoding *coding);

/* Whether @buffer only repeats what the caps say. */
gboolean gst_tree_keccak_coding_is_header (GstBuffer *buffer);
