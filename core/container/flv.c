#include "container/container.h"

#define FLV_TAG_OVERHEAD 15
#define FLV_H264 7

static TkRole
classify (TkMuxing *muxing, TkWrite *write)
{
  const guint8 *tag = write->data;

  if (write->size <= FLV_TAG_OVERHEAD ||
      write->size != tk_read_big_endian (tag + 1, 3) + FLV_TAG_OVERHEAD)
    return TK_ROLE_OTHER;

  const gboolean is_audio = tag[0] == 8, is_video = tag[0] == 9;
  muxing->has_video |= is_video;
  if ((!is_audio && !is_video) || write->is_header)
    return TK_ROLE_OTHER;

  const gint64 milliseconds = (gint64) tag[7] << 24 | (gint64) tk_read_big_endian (tag + 4, 3);
  const gboolean is_shown_later = is_video && (tag[11] & 15) == FLV_H264 && tag[13] < 0x80;
  const gint64 delay = is_shown_later ? (gint64) tk_read_big_endian (tag + 13, 3) : 0;
  const gint64 length =
      is_video ? tk_muxing_guess_picture_length (muxing, 1000 * milliseconds) : TK_MIN_FRAME_LENGTH;

  write->time = (TkPeriod){ 1000 * milliseconds, 1000 * (milliseconds + delay) + length };
  return (is_video ? tag[11] >> 4 == 1 : !muxing->has_video) ? TK_ROLE_ENTRY : TK_ROLE_MEDIA;
}

const TkContainer tk_container_flv = { { "x-flv" }, classify };
