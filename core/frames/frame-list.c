#include "frames/frame-list.h"

#include "frames/formats.h"

TkFrameList *
tk_frame_list_new (const char *format, const char *orientation)
{
  TkFrameList *list = g_atomic_rc_box_new0 (TkFrameList);

  list->format = g_strdup (format);
  list->orientation = g_strdup (orientation);
  return list;
}

static void
clear (gpointer data)
{
  TkFrameList *list = data;

  g_free (list->format);
  g_free (list->orientation);
  g_free (list->traits);
  g_free (list->frames);
}

void
tk_frame_list_unref (TkFrameList *list)
{
  if (list)
    g_atomic_rc_box_release_full (list, clear);
}

void
tk_frame_list_add (TkFrameList *list, const TkMark *mark, gint64 time, guint flags)
{
  const TkListedFrame frame = { mark ? *mark : (TkMark){ { 0 } }, MIN (time, 2 * TK_MAX_INTEGER),
    flags };

  list->has_marks = mark && (!list->frames || list->has_marks);
  list->frames = g_renew (TkListedFrame, list->frames, list->count + 1);
  list->frames[list->count++] = frame;
}

gboolean
tk_frame_list_is_of_samples (const TkFrameList *list)
{
  return g_str_has_prefix (list->format, TK_RAW_SOUND);
}

gboolean
tk_frame_list_is_of_sound (const TkFrameList *list)
{
  return tk_format_is_of_sound (list->format);
}

gboolean
tk_frame_list_is_aside (const TkFrameList *list)
{
  return g_regex_match_simple (
             "^opaque (application|closedcaption|data|meta|subpicture|subtitle|text)/",
             list->format, G_REGEX_RAW, 0) ||
      (list->traits && list->traits->values[TK_TRAIT_COVER]);
}

gboolean
tk_frame_list_can_be_followed (const TkFrameList *list)
{
  return list->frames || tk_frame_list_is_of_samples (list);
}
