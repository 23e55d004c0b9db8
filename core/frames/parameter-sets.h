/* The parameter sets that are in force in an H.264 or H.265 stream. They move between the container
 * and the stream, and repeat, so they are covered as a state and not as units. */
#pragma once

#include "base/digest.h"
#include "frames/pieces.h"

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

/* Whether a set of each type has come. */
gboolean tk_parameter_sets_suffice (const TkParameterSets *sets);

gboolean tk_parameter_sets_hash (TkParameterSets *sets, TkDigest *hash, GError **error);
