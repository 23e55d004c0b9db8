/* What the canonical forms need to know of each codec. */
#pragma once

#include "base/digest.h"
#include "frames/canon.h"
#include "frames/formats.h"

/* In pieces.c. Each codec's packet, taken apart without a copy. */
typedef struct {
  const guint8 *data;
  gsize size;
  gboolean malformed; /* the rest of a packet that could not be taken apart */
} TkPiece;

/* These add to an array of TkPiece, and never an empty one. */
void tk_pieces_add (GArray *pieces, const guint8 *data, gsize size, gboolean malformed);
void tk_pieces_of_annex_b (GArray *pieces, const guint8 *data, gsize size);
void tk_pieces_of_lengths (GArray *pieces, const guint8 *data, gsize size, guint length_size);
void tk_pieces_of_av1 (GArray *pieces, const guint8 *data, gsize size);
void tk_pieces_of_vp9 (GArray *pieces, const guint8 *data, gsize size);

/* Decoders take a start code inside a NAL unit for the start of another. */
void tk_pieces_split_at_start_codes (GArray *pieces);

/* Leaves out redundant frame headers, and gives each OBU its size in the fewest bytes. Any that
 * change are written to @room. */
void tk_pieces_tidy_av1 (GArray *pieces, GByteArray *room);

/* With their headers. */
void tk_pieces_of_adts (GArray *pieces, const guint8 *data, gsize size);
gsize tk_adts_header_size (const guint8 *frame);

/* The NAL units of an avcC or hvcC record. Returns the size of the lengths in its stream. */
guint tk_pieces_of_config (GArray *pieces, const guint8 *data, gsize size, gboolean is_h265);

/* In parameter-sets.c. The parameter sets that are in force in an H.264 or H.265 stream. They move
 * between the container and the stream, and repeat, so they are covered as a state and not as
 * units. */
typedef enum {
  TK_NAL_SLICE,
  TK_NAL_KEY_SLICE, /* of a picture where decoding can start */
  TK_NAL_IDLE,      /* it comes and goes with the container, and shows nothing */
  TK_NAL_PARAMETER_SET,
  TK_NAL_OTHER, /* also a parameter set whose id cannot be read */
} TkNalKind;

typedef struct _TkParameterSets TkParameterSets;

TkParameterSets *tk_parameter_sets_new (gboolean is_h265);
void tk_parameter_sets_free (TkParameterSets *sets);

/* Tells what @nal is, and keeps it if it is a parameter set. */
TkNalKind tk_parameter_sets_take (TkParameterSets *sets, const TkPiece *nal);

/* Whether @slice needs no other picture, and yet is no IDR. Some muxers call that a keyframe. */
gboolean tk_parameter_sets_is_open_entry (const TkParameterSets *sets, const TkPiece *slice);

/* Whether a set of each type has come. */
gboolean tk_parameter_sets_suffice (const TkParameterSets *sets);

gboolean tk_parameter_sets_hash (TkParameterSets *sets, TkDigest *hash, GError **error);

/* In spare.c. Whether @nal is filling, or has only messages that change no picture. */
gboolean tk_nal_is_spare (const TkPiece *nal, gboolean is_h265);

/* In sound.c. The formats of Opus and AAC, and how long their packets last. */
typedef struct {
  gboolean is_opus;
  gboolean has_adts;
  char format[TK_MAX_FORMAT_LENGTH + 1];

  gint64 frame_length; /* of AAC, in microseconds; or 0 */
  gboolean is_lenient;
  gboolean has_program;     /* its channels are as a program config element says */
  char program[2 * 64 + 1]; /* that element, in hex */
  char full_format[TK_MAX_FORMAT_LENGTH + 1]; /* with that */
  guint channels;                             /* of Opus */
  char opus_rest[96];                         /* of its format */
} TkSound;

void tk_sound_configure (TkSound *sound, const TkCoding *coding);

/* Takes any ADTS header off @piece, and gives @unit its format and its length. */
void tk_sound_describe (TkSound *sound, TkPiece *piece, TkFrames *unit);
