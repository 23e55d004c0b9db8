#include "base/words.h"
#include "report/report.h"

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
      text, "%s to %s", tk_words_time (time.start).text, tk_words_time (time.end).text);
}

void
tk_word_append_place (GString *text, const TkSpan *span, const char *const *verbs)
{
  const gboolean is_timed = span->time.start != TK_NO_TIME;

  if (is_timed)
    tk_word_append_time (text, span->time);
  else
    append_segments (text, span);
  if (verbs)
    g_string_append_printf (
        text, " %s", verbs[!is_timed && span->first_segment != span->last_segment]);
  if (is_timed) {
    g_string_append (text, " (");
    append_segments (text, span);
    g_string_append_c (text, ')');
  }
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

  g_string_append_printf (text, "%s %s %s", tk_words_amount (count, "byte").text,
      count == 1 ? "was" : "were", tk_span_meanings[span->kind].sentence);
}

void
tk_word_append_damage (GString *text, const TkSpan *span)
{
  if (span->has_track) {
    g_autofree char *words = tk_word_span (span);

    g_string_append (text, words);
  } else if (span->kind == TK_SPAN_APPENDED) {
    g_string_append_printf (text, "the file goes on for %s after its seal",
        tk_words_amount (span->bytes.size, "byte").text);
  } else if (span->change == 0) {
    tk_word_append_place (text, span, tk_span_meanings[span->kind].verbs);
  } else if (span->first_segment != TK_NO_SEGMENT) {
    append_change (text, span);
    g_string_append (text, span->kind == TK_SPAN_CUT ? " of " : " within ");
    tk_word_append_place (text, span, NULL);
  } else {
    append_change (text, span);
    if (span->time.start != TK_NO_TIME)
      g_string_append_printf (text, " at %s,", tk_words_time (span->time.start).text);
    g_string_append_printf (text, " before byte %s", tk_words_count (span->bytes.offset).text);
  }
}

static void
append_finding (GString *text, const TkSpan *span)
{
  const TkSpanMeaning *meaning = &tk_span_meanings[span->kind];

  if (span->cause)
    g_string_append (text, span->cause);
  else if (meaning->verbs[0] && (span->frames > 0 || !meaning->sentence))
    g_string_append_printf (text, "%s %s", tk_words_amount (span->frames, "frame").text,
        meaning->verbs[span->frames != 1]);
  else if (span->kind == TK_SPAN_RETIMED)
    g_string_append_printf (text, "%s %s ms %s", meaning->sentence,
        tk_words_count ((guint64) (ABS (span->change) + 500) / 1000).text,
        span->change < 0 ? "early" : "late");
  else if (span->change != 0)
    append_change (text, span);
  else
    g_string_append (text, meaning->sentence);
  if (span->kind == TK_SPAN_OMITTED)
    g_string_append (text, span->has_track ? " clip" : " excerpt");
}

char *
tk_word_span (const TkSpan *span)
{
  GString *text = g_string_new (NULL);

  if (span->kind == TK_SPAN_PAUSE) {
    g_string_append_printf (text, "at %s %s for %s", tk_words_time (span->time.start).text,
        tk_span_meanings[span->kind].sentence, tk_words_time (span->change).text);
  } else if (span->kind == TK_SPAN_GAP && !span->has_track) {
    tk_word_append_time (text, span->time);
    append_finding (g_string_append (text, ": "), span);
  } else if (span->has_track) {
    append_track (text, span);
    append_finding (g_string_append (text, ": "), span);
  } else if (span->bytes.size == 0 && span->time.start != TK_NO_TIME) {
    tk_word_append_time (text, span->time);
    append_finding (g_string_append_c (text, ' '), span);
  } else if (span->bytes.size == 0 && span->cause) {
    append_finding (text, span);
  } else if (span->bytes.size == 0) {
    append_finding (g_string_append (text, "the rest of the container "), span);
  } else if (span->first_segment == TK_NO_SEGMENT && span->change != 0) {
    tk_word_append_damage (text, span);
  } else {
    if (span->first_segment != TK_NO_SEGMENT) {
      tk_word_append_place (text, span, NULL);
      g_string_append (text, ", ");
    }
    g_string_append_printf (text, "bytes %s to %s: ", tk_words_count (span->bytes.offset).text,
        tk_words_count (span->bytes.offset + span->bytes.size - 1).text);
    append_finding (text, span);
  }
  return g_string_free (text, FALSE);
}
