/* The canonical form of coded streams, as docs/format.md has it: what is left of a packet whichever
 * container or transport it came through. Nothing is decoded, and no input is an error. */
#pragma once

#include "treekeccak.h"

typedef enum {
  TK_CODEC_H264,
  TK_CODEC_H265,
  TK_CODEC_VP8,
  TK_CODEC_VP9,
  TK_CODEC_AV1,
  TK_CODEC_MJPEG,
  TK_CODEC_OPUS,
  TK_CODEC_AAC,
} TkCodec;

/* How a stream is packed, as its container or its caps say. */
typedef struct {
  TkCodec codec;
  const guint8
      *config; /* avcC, hvcC, parameter sets, AudioSpecificConfig or OpusHead; may be NULL */
  gsize config_size;
  gboolean in_band; /* NAL units follow start codes, and AAC has ADTS headers */
  guint channels;   /* of Opus without its header */
} TkCoding;

/* A NAL unit, an OBU, or a frame. Its canonical form is @prefix and then its bytes. */
typedef struct {
  const char *format;
  guint8 prefix[4];
  const guint8 *data;
  gsize size;
} TkUnit;

/* Returns FALSE to stop. */
typedef gboolean (*TkUnitFunction) (const TkUnit *unit, gpointer data);

typedef struct _TkCanon TkCanon;

TkCanon *tk_canon_new (void);
void tk_canon_free (TkCanon *canon);

/* Before the first packet, and whenever the packing changes. Parameter sets are kept for as long as
 * the codec is. */
void tk_canon_configure (TkCanon *canon, const TkCoding *coding);

/* Shows the units of one packet to @take. Fails where that does, without an error; or where
 * libcrypto does. */
gboolean tk_canon_split (TkCanon *canon, const guint8 *packet, gsize size, TkUnitFunction take,
    gpointer data, GError **error);

/* For a unit of any other stream. */
TkUnit tk_unit_new (const char *format, const guint8 *data, gsize size);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkCanon, tk_canon_free)
