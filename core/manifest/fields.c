#include "manifest/fields.h"

#include "manifest/anchor.h"
#include "manifest/roster.h"
#include "manifest/tracks.h"

#include <string.h>

gboolean
tk_fields_have (const TkFields *fields, const char *name)
{
  return json_object_get (fields->object, name) != NULL;
}

void
tk_fields_reject (TkFields *fields, const char *name)
{
  if (!fields->bad)
    fields->bad = name;
}

guint64
tk_fields_integer_in (TkFields *fields, const char *name, const json_t *item)
{
  const json_int_t number = json_is_integer (item) ? json_integer_value (item) : -1;

  if (number >= 0 && number <= TK_MAX_INTEGER)
    return (guint64) number;
  tk_fields_reject (fields, name);
  return 0;
}

guint64
tk_fields_integer (TkFields *fields, const char *name)
{
  return tk_fields_integer_in (fields, name, json_object_get (fields->object, name));
}

const char *
tk_fields_string (TkFields *fields, const char *name)
{
  const json_t *value = json_object_get (fields->object, name);
  const char *text = json_string_value (value);

  /* With a NUL inside, C would see another string than other readers do. */
  if (text && strlen (text) == json_string_length (value))
    return text;
  tk_fields_reject (fields, name);
  return "";
}

TkDigest
tk_fields_digest (TkFields *fields, const char *name)
{
  const char *text = tk_fields_string (fields, name);
  TkDigest digest = { { 0 } };

  if (!tk_digest_from_hex (&digest, text, strlen (text)))
    tk_fields_reject (fields, name);
  return digest;
}

const char *
tk_fields_uuid (TkFields *fields, const char *name)
{
  const char *text = tk_fields_string (fields, name);

  if (!g_uuid_string_is_valid (text))
    tk_fields_reject (fields, name);
  return text;
}

const char *
tk_fields_date (TkFields *fields, const char *name)
{
  const char *text = tk_fields_string (fields, name);
  g_autofree char *upper = g_ascii_strup (text, -1);
  g_autoptr (GDateTime) date = g_date_time_new_from_iso8601 (upper, NULL);

  if (!date)
    tk_fields_reject (fields, name);
  return text;
}

/* Both ends may be absent. */
static TkPeriod
read_period (TkFields *fields)
{
  TkPeriod period = TK_NO_PERIOD;

  if (tk_fields_have (fields, "start_us") || tk_fields_have (fields, "end_us")) {
    period.start = (gint64) tk_fields_integer (fields, "start_us");
    period.end = (gint64) tk_fields_integer (fields, "end_us");
  }
  return period;
}

guint64
tk_fields_anchor (const TkFields *fields)
{
  return tk_fields_integer (&(TkFields){ fields->object, NULL }, "anchor") & TK_ANCHOR_MASK;
}

static void
read_frames (TkFields *fields, TkSegment *segment)
{
  const guint64 track = tk_fields_integer (fields, "track");

  segment->track = (guint8) track;
  segment->frames = tk_fields_integer (fields, "frames");
  if (track >= TK_MAX_TRACKS)
    tk_fields_reject (fields, "track");
  if (segment->frames == 0)
    tk_fields_reject (fields, "frames");

  segment->roster = tk_roster_read (fields, segment);
  if (fields->bad)
    g_clear_pointer (&segment->roster, tk_roster_unref);
}

TkSegment
tk_fields_segment (TkFields *fields, gboolean of_frames)
{
  TkSegment segment = { 0 };

  segment.index = tk_fields_integer (fields, "index");
  segment.offset = tk_fields_integer (fields, "offset");
  segment.size = tk_fields_integer (fields, "size");
  segment.lost = of_frames && json_is_null (json_object_get (fields->object, "digest"));
  if (!segment.lost)
    segment.digest = tk_fields_digest (fields, "digest");
  segment.time = read_period (fields);
  segment.entry = json_is_true (json_object_get (fields->object, "entry"));
  if (segment.size < 1 || segment.size > TK_MAX_SEGMENT_SIZE)
    tk_fields_reject (fields, "size");

  if (of_frames)
    read_frames (fields, &segment);
  else
    segment.anchor = tk_fields_anchor (fields);
  return segment;
}

TkSeal
tk_fields_seal (TkFields *fields, const char *unit)
{
  const char *ending = tk_fields_string (fields, "ending");
  TkSeal seal = { .stopped = g_str_equal (ending, "stopped") };

  seal.segments = tk_fields_integer (fields, unit);
  seal.size = tk_fields_integer (fields, "size");
  seal.top = tk_fields_digest (fields, "top");
  if (!seal.stopped && !g_str_equal (ending, "eos"))
    tk_fields_reject (fields, "ending");
  return seal;
}

GArray *
tk_fields_ranges (TkFields *fields, const char *name)
{
  const json_t *list = json_object_get (fields->object, name);
  GArray *ranges = g_array_new (FALSE, FALSE, sizeof (TkRange));

  if (!json_is_array (list))
    tk_fields_reject (fields, name);

  for (gsize i = 0; i < json_array_size (list); i++) {
    const json_t *pair = json_array_get (list, i);
    const TkRange range = { tk_fields_integer_in (fields, name, json_array_get (pair, 0)),
      tk_fields_integer_in (fields, name, json_array_get (pair, 1)) };

    if (json_array_size (pair) != 2)
      tk_fields_reject (fields, name);
    g_array_append_val (ranges, range);
  }
  return ranges;
}
