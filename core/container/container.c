#include "container/container.h"

static const TkContainer *const containers[] = { &tk_container_ts, &tk_container_mp4,
  &tk_container_matroska, &tk_container_flv, &tk_container_avi };

const TkContainer *
tk_container_for_media_type (const char *media_type)
{
  const char *slash = strrchr (media_type, '/');

  for (gsize i = 0; slash && i < G_N_ELEMENTS (containers); i++)
    if (g_strv_contains (containers[i]->subtypes, slash + 1))
      return containers[i];
  return NULL;
}

const TkContainer *
tk_container_recognise (TkInput *input)
{
  for (gsize i = 0; i < G_N_ELEMENTS (containers); i++)
    if (containers[i]->recognises && containers[i]->recognises (input))
      return containers[i];
  return NULL;
}

gboolean
tk_write_has_at (const TkWrite *write, gsize offset, const char *bytes)
{
  return write->size >= offset + strlen (bytes) &&
      !memcmp (write->data + offset, bytes, strlen (bytes));
}

TkRole
tk_muxing_classify_by_flags (TkMuxing *muxing, TkWrite *write)
{
  /* Encoders put the header flag on keyframes too, but those have a duration. */
  const gboolean is_header = !muxing->past_header && write->is_header && !write->has_duration;

  if (is_header || write->time.start == TK_NO_TIME)
    return TK_ROLE_OTHER;
  return write->is_delta ? TK_ROLE_MEDIA : TK_ROLE_ENTRY;
}

guint64
tk_read_big_endian (const guint8 *bytes, gsize count)
{
  guint64 value = 0;

  for (gsize i = 0; i < count; i++)
    value = value << 8 | bytes[i];
  return value;
}

/* How long the picture that is decoded at @time stays, which TS and FLV do not say. The shorter of
 * the last two steps is taken, since the other may be a pause. */
gint64
tk_muxing_guess_picture_length (TkMuxing *muxing, gint64 time)
{
  const gint64 step = muxing->has_picture ? time - muxing->picture_time : 0;
  const gint64 before = muxing->picture_step;

  muxing->picture_step = step;
  muxing->picture_time = time;
  muxing->has_picture = TRUE;
  return MAX (before == 0 ? step : MIN (step, before), TK_MIN_FRAME_LENGTH);
}

void
tk_muxing_classify (TkMuxing *muxing, TkWrite *write)
{
  write->role = (muxing->container ? muxing->container->classify : tk_muxing_classify_by_flags) (
      muxing, write);
  muxing->past_header |= write->role == TK_ROLE_MEDIA || write->role == TK_ROLE_ENTRY;
}
