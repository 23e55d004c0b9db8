/* The SEI units in which the records of a recording ride in its own H.264 or H.265. Their text is
 * printable, so they need no escapes and can hold no start code. */
#pragma once

#include "frames/codecs.h"

/* Whether @nal is just such a unit, and @sieve claims it. */
gboolean tk_sei_is_record (const TkPiece *nal, gboolean is_h265, const TkSieve *sieve);

/* Where records go in a packet: before its first slice. */
typedef struct {
  gboolean is_h265;
  gboolean in_band; /* units follow start codes, and else lengths of four bytes */
  gsize offset;
  guint8 layer; /* the second byte of that slice */
} TkSeiPlace;

/* Fills in the rest of @place. Returns FALSE for a packet without a slice. */
gboolean tk_sei_find_place (const guint8 *packet, gsize size, TkSeiPlace *place);

/* Adds the unit for @text, with its start code or its length. */
void tk_sei_append (GByteArray *units, const TkSeiPlace *place, const char *text);
