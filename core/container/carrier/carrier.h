/* A carrier holds a manifest at the end of its own recording, where players pass over it. It has no
 * byte that does not follow from the recording and the text, so it is checked by making it again.
 */
#pragma once

#include "base/input.h"

#define TK_MAX_CARRIED_SIZE ((gsize) 256 << 20)

typedef struct {
  GBytes *lines;  /* of the manifest */
  GBytes *values; /* of its fields and markers; mostly empty */
  GBytes *tail;   /* all that follows the recording's own bytes */
  TkPatch patch; /* among those bytes: as they are with the carrier if made, and without if found */
  gsize footer;  /* where that is in the tail of one that was made. Without it there is none */
} TkCarrier;

#define TK_FOOTER_SIZE 48

/* The carrier for @recording, which has none. Fails where that cannot take one, and says why. */
TkCarrier *tk_carrier_make (TkInput *recording, GBytes *lines, GBytes *values, GError **error);

/* Goes by the end of @file alone, so that it is found behind any damage. NULL where there is none.
 */
TkCarrier *tk_carrier_find (TkInput *file);

/* The same without reading it. */
gboolean tk_carrier_is_in (TkInput *file);

/* For a stream that cannot seek: whether what comes next starts as a carrier does. It reads on. */
gboolean tk_carrier_may_follow (TkInput *stream);

/* From now on, @file reads as it did before it got @carrier. */
void tk_carrier_take_off (const TkCarrier *carrier, TkInput *file);

void tk_carrier_put_back (TkInput *file);

void tk_carrier_free (TkCarrier *carrier);

/* Fails where a muxer's output of this media type could not take one. */
gboolean tk_carrier_check_media_type (const char *media_type, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkCarrier, tk_carrier_free)
