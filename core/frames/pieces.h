/* Each codec's packet, taken apart without a copy. */
#pragma once

#include <glib.h>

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

/* With their headers. */
void tk_pieces_of_adts (GArray *pieces, const guint8 *data, gsize size);
gsize tk_adts_header_size (const guint8 *frame);

/* The NAL units of an avcC or hvcC record. Returns the size of the lengths in its stream. */
guint tk_pieces_of_config (GArray *pieces, const guint8 *data, gsize size, gboolean is_h265);
