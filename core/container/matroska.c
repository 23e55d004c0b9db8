/* Matroska and WebM. */
#include "container/container.h"

#define EBML_ID "\x1a\x45\xdf\xa3"
#define CLUSTER_ID "\x1f\x43\xb6\x75"

static TkRole
classify (TkMuxing *muxing, TkWrite *write)
{
  if (tk_write_has_at (write, 0, CLUSTER_ID))
    return write->is_delta ? TK_ROLE_LEAD_IN : TK_ROLE_ENTRY;
  return tk_muxing_classify_by_flags (muxing, write) == TK_ROLE_OTHER ? TK_ROLE_OTHER
                                                                      : TK_ROLE_MEDIA;
}

static gboolean
recognises (TkInput *input)
{
  return tk_input_has_at (input, 0, EBML_ID, 4);
}

const TkContainer tk_container_matroska = { { "x-matroska", "x-matroska-3d", "webm" }, classify,
  recognises };
