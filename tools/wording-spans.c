#include "wording-spans.h"

#include "text.h"
#include "wording-frames.h"

#include <inttypes.h>

static void
append_segments (GString *text, const TkSpan *span)
{
  if (span->first_segment == span->last_segment)
    g_string_append_printf (text, "segment %" PRIu64, span->first_segment);
  else
    g_string_append_printf (
        text, "segments %" PRIu64 " to %" PRIu64, span->first_segment, span->last_segment);
}

void
tk_word_append_time (GString *text, TkPeriod time)
{
  g_string_append_printf (
      text, "%s to %s", tk_text_time (time.start).text, tk_text_time (time.end).text);
}

void
tk_word_append_place (GString *text, const TkSpan *span, const char *verb, const char *plural_verb)
{
  if (span->time.start == TK_NO_TIME) {
    append_segments (text, span);
    g_string_append (text, span->first_segment == span->last_segment ? verb : plural_verb);
    return;
  }
  tk_word_append_time (text, span->time);
  g_string_append_printf (text, "%s (", verb);
  append_segments (text, span);
  g_string_append_c (text, ')');
}

/* "12:00.0 to 12:02.0 of track 1 (segments 720 to 722)" */
static void
append_track (GString *text, const TkSpan *span)
{
  if (span->time.start != TK_NO_TIME) {
    tk_word_append_time (text, span->time);
    g_string_append (text, " of ");
  }
  g_string_append_printf (
      text, span->kind == TK_SPAN_ADDED_TRACK ? "the file's stream %u" : "track %u", span->track);
  if (span->first_segment != TK_NO_SEGMENT) {
    g_string_append (text, " (");
    append_segments (text, span);
    g_string_append_c (text, ')');
  }
}

static void
append_change (GString *text, const TkSpan *span)
{
  const guint64 count = (guint64) ABS (span->change);

  g_string_append_printf (text, "%s %s %s", tk_text_amount (count, "byte").text,
      count == 1 ? "was" : "were", span->kind == TK_SPAN_CUT ? "cut out" : "put in");
}

void
tk_word_append_damage (GString *text, const TkSpan *span)
{
  if (span->has_track) {
    g_autofree char *words = tk_word_span (span);

    g_string_append (text, words);
  } else if (span->kind == TK_SPAN_APPENDED) {
    g_string_append_printf (text, "the file goes on for %s after its seal",
        tk_text_amount (span->bytes.size, "byte").text);
  } else if (span->kind == TK_SPAN_MISSING) {
    tk_word_append_place (text, span, " is missing", " are missing");
  } else if (span->kind == TK_SPAN_NOT_AS_SIGNED) {
    tk_word_append_place (text, span, " is not as it was signed", " are not as they were signed");
  } else if (span->kind == TK_SPAN_DIFFERS) {
    tk_word_append_place (text, span, " differs", " differ");
  } else if (span->first_segment != TK_NO_SEGMENT) {
    append_change (text, span);
    g_string_append (text, span->kind == TK_SPAN_CUT ? " of " : " within ");
    tk_word_append_place (text, span, "", "");
  } else {
    append_change (text, span);
    if (span->time.start != TK_NO_TIME)
      g_string_append_printf (text, " at %s,", tk_text_time (span->time.start).text);
    g_string_append_printf (text, " before byte %s", tk_text_count (span->bytes.offset).text);
  }
}

char *
tk_word_span (const TkSpan *span)
{
  static const char *const reasons[] = {
    [TK_SPAN_DIFFERS] = "differs",
    [TK_SPAN_MISSING] = "the file ends too soon",
    [TK_SPAN_APPENDED] = "added after the seal",
    [TK_SPAN_NOT_AS_SIGNED] = "rewritten by lines that no trusted key has signed",
    [TK_SPAN_OMITTED] = "left out of this excerpt; if one is what you expect, say --excerpt",
    [TK_SPAN_UNLISTED] = "in no listed segment",
    [TK_SPAN_REWRITING] = "being patched when the manifest ends",
    [TK_SPAN_UNREADABLE] = "could not be read",
    [TK_SPAN_LOST] = "not hashed, since the GPU failed",
    [TK_SPAN_LATER] = "listed after the lines that are vouched for",
    [TK_SPAN_REWRITTEN] = "rewritten after the lines that are vouched for",
  };
  GString *text = g_string_new (NULL);

  if (span->has_track) {
    g_autofree char *words = tk_word_frames (span);

    append_track (text, span);
    g_string_append_printf (text, ": %s", words ? words : reasons[span->kind]);
    return g_string_free (text, FALSE);
  }
  if (span->kind == TK_SPAN_ROTATED) {
    tk_word_append_time (text, span->time);
    return g_string_free (g_string_append (text, " was rotated out"), FALSE);
  }
  if (span->bytes.size == 0) {
    g_string_append (text, "the rest of the container could not be read");
    return g_string_free (text, FALSE);
  }

  if (span->first_segment != TK_NO_SEGMENT) {
    tk_word_append_place (text, span, "", "");
    g_string_append (text, ", ");
  } else if (span->change != 0) {
    tk_word_append_damage (text, span);
    return g_string_free (text, FALSE);
  }

  g_string_append_printf (text, "bytes %s to %s: ", tk_text_count (span->bytes.offset).text,
      tk_text_count (span->bytes.offset + span->bytes.size - 1).text);
  if (span->change != 0)
    append_change (text, span);
  else
    g_string_append (text, reasons[span->kind]);
  return g_string_free (text, FALSE);
}
