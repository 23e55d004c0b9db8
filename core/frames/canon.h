/* The canonical form of coded streams, as docs/format.md has it: what is left of a packet whichever
 * container or transport it came through. Nothing is decoded, and no input is an error. */
#pragma once

#include "frames/frames.h"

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
  const guint8 *config; /* avcC, hvcC, parameter sets, AudioSpecificConfig, OpusHead or NULL */
  gsize config_size;
  gboolean in_band;    /* NAL units follow start codes, and AAC has ADTS headers */
  guint channels;      /* of Opus without its header */
  gboolean is_lenient; /* units are put in one shape where muxers give them several */
  TkSieve sieve;
} TkCoding;

typedef struct _TkCanon TkCanon;

TkCanon *tk_canon_new (void);
void tk_canon_free (TkCanon *canon);

/* Before the first packet, and whenever the packing changes. Parameter sets last with the codec. */
void tk_canon_configure (TkCanon *canon, const TkCoding *coding);

/* Gives @taker the units of one packet: NAL units, OBUs or frames. They are like @common, but only
 * the first is an entry. Fails where @taker does, without an error; or where libcrypto does. */
gboolean tk_canon_split (TkCanon *canon, const guint8 *packet, gsize size, const TkFrames *common,
    const TkFrameTaker *taker, GError **error);

/* How long the latest packet lasts, in microseconds, if it is of sound that says so; or else 0. */
gint64 tk_canon_length (const TkCanon *canon);

/* The NAL units of an avcC or hvcC record, with their lengths, as a packet would have them. */
GByteArray *tk_canon_unpack_config (GBytes *config, gboolean is_h265);

/* Gives @taker a packet of any other stream, which is one unit in the format of @common. */
gboolean tk_canon_give_whole (
    const guint8 *packet, gsize size, const TkFrames *common, const TkFrameTaker *taker);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkCanon, tk_canon_free)
