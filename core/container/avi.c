#include "container/container.h"

/* Each packet follows a chunk header of its own, such as "00db" for video or "01wb" for sound. */
static TkRole
classify (TkMuxing *muxing, TkWrite *write)
{
  if (write->time.start == TK_NO_TIME) {
    if (write->size != 8 || !g_ascii_isdigit (write->data[0]) || !g_ascii_isdigit (write->data[1]))
      return TK_ROLE_OTHER;
    muxing->in_video_chunk = write->data[2] == 'd';
    muxing->has_video |= muxing->in_video_chunk;
    return TK_ROLE_LEAD_IN;
  }
  return !write->is_delta && muxing->in_video_chunk == muxing->has_video ? TK_ROLE_ENTRY
                                                                         : TK_ROLE_MEDIA;
}

const TkContainer tk_container_avi = { { "x-msvideo" }, classify };
