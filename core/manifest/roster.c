#include "manifest/roster.h"

#include "evidence/crypto.h"
#include "manifest/anchor.h"
#include "manifest/formats.h"

#include <string.h>

TkRoster *
tk_roster_new (const char *format, const char *orientation)
{
  TkRoster *roster = g_atomic_rc_box_new0 (TkRoster);

  roster->format = g_strdup (format);
  roster->orientation = g_strdup (orientation);
  return roster;
}

TkRoster *
tk_roster_ref (TkRoster *roster)
{
  return g_atomic_rc_box_acquire (roster);
}

static void
clear (gpointer data)
{
  TkRoster *roster = data;

  g_free (roster->format);
  g_free (roster->orientation);
  g_clear_pointer (&roster->frames, g_array_unref);
}

void
tk_roster_unref (TkRoster *roster)
{
  if (roster)
    g_atomic_rc_box_release_full (roster, clear);
}

void
tk_roster_add (TkRoster *roster, const TkMark *mark, gint64 time, guint flags)
{
  const TkListedFrame frame = { mark ? *mark : (TkMark){ { 0 } }, MIN (time, 2 * TK_MAX_INTEGER),
    flags };

  roster->has_marks = mark && (!roster->frames || roster->has_marks);
  if (!roster->frames)
    roster->frames = g_array_new (FALSE, FALSE, sizeof frame);
  g_array_append_val (roster->frames, frame);
}

gboolean
tk_roster_is_of_samples (const TkRoster *roster)
{
  return g_str_has_prefix (roster->format, TK_RAW_SOUND);
}

gboolean
tk_roster_is_of_sound (const TkRoster *roster)
{
  return tk_format_is_of_sound (roster->format);
}

gboolean
tk_roster_can_be_followed (const TkRoster *roster)
{
  return roster->frames || tk_roster_is_of_samples (roster);
}

static TkMark *
read_marks (TkFields *fields, gsize count)
{
  gsize size = 0;
  g_autofree guint8 *bytes = tk_base64_decode (tk_fields_string (fields, "marks"), &size);

  if (bytes && size == count * sizeof (TkMark))
    return (TkMark *) g_steal_pointer (&bytes);
  tk_fields_reject (fields, "marks");
  return NULL;
}

static gint64
read_time (TkFields *fields, const json_t *value, gint64 start)
{
  if (!value || json_is_null (value))
    return TK_NO_TIME;
  return start + (gint64) tk_fields_integer_in (fields, "times", value);
}

static void
read_frames (TkRoster *roster, TkFields *fields, const TkSegment *segment)
{
  const char *flags = tk_fields_string (fields, "flags");
  const json_t *times = json_object_get (fields->object, "times");
  const gsize count = strlen (flags);
  g_autofree TkMark *marks = tk_fields_have (fields, "marks") ? read_marks (fields, count) : NULL;

  if (count != segment->frames || count > TK_MAX_LISTED_FRAMES || strspn (flags, "0123") != count)
    tk_fields_reject (fields, "flags");
  if (segment->time.start == TK_NO_TIME ? times != NULL : json_array_size (times) != count)
    tk_fields_reject (fields, "times");

  for (gsize i = 0; i < count && !fields->bad; i++)
    tk_roster_add (roster, marks ? &marks[i] : NULL,
        read_time (fields, json_array_get (times, i), segment->time.start), (guint) flags[i] - '0');
}

TkRoster *
tk_roster_read (TkFields *fields, const TkSegment *segment)
{
  TkRoster *roster = tk_roster_new (tk_fields_string (fields, "format"),
      tk_fields_have (fields, "orientation") ? tk_fields_string (fields, "orientation") : NULL);

  if (!tk_format_is_legal (roster->format))
    tk_fields_reject (fields, "format");
  if (roster->orientation && !tk_format_is_legal (roster->orientation))
    tk_fields_reject (fields, "orientation");
  if (tk_fields_have (fields, "delay_us"))
    roster->delay = (gint64) tk_fields_integer (fields, "delay_us");

  if (tk_roster_is_of_samples (roster))
    roster->anchor = tk_fields_anchor (fields);
  else if (tk_fields_have (fields, "flags"))
    read_frames (roster, fields, segment);
  return roster;
}

static gboolean
write_frames (const TkSegment *segment, json_t *line)
{
  const TkRoster *roster = segment->roster;
  const guint count = roster->frames->len;
  g_autofree char *flags = g_malloc0 (count + 1);
  g_autofree TkMark *marks = g_new (TkMark, count);
  g_autoptr (json_t) times = json_array ();
  gboolean failed = FALSE;

  for (guint i = 0; i < count; i++) {
    const TkListedFrame *frame = tk_roster_frame (roster, i);

    flags[i] = (char) ('0' + frame->flags);
    marks[i] = frame->mark;
    failed |= json_array_append_new (times,
        frame->time == TK_NO_TIME
            ? json_null ()
            : json_integer (MIN (frame->time - segment->time.start, TK_MAX_INTEGER)));
  }

  g_autofree char *text = g_base64_encode (marks->bytes, count * sizeof *marks);
  return !failed && !json_object_set_new (line, "flags", json_string (flags)) &&
      (segment->time.start == TK_NO_TIME || !json_object_set (line, "times", times)) &&
      (!roster->has_marks || !json_object_set_new (line, "marks", json_string (text)));
}

gboolean
tk_roster_write (const TkSegment *segment, json_t *line)
{
  const TkRoster *roster = segment->roster;

  /* clang-format off */
  return !json_object_update_new (line, json_pack ("{ss* so* so*}",
      "orientation", roster->orientation,
      "delay_us", roster->delay > 0 ? json_integer (MIN (roster->delay, TK_MAX_INTEGER)) : NULL,
      "anchor", roster->anchor != TK_NO_ANCHOR ? json_integer ((json_int_t) roster->anchor) : NULL))
      && (!roster->frames || write_frames (segment, line));
  /* clang-format on */
}
