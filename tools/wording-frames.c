#include "wording-frames.h"

#include "text.h"

static char *
word_count (const TkSpan *span, const char *one, const char *more)
{
  return g_strdup_printf (
      "%s %s", tk_text_amount (span->frames, "frame").text, span->frames == 1 ? one : more);
}

char *
tk_word_frames (const TkSpan *span)
{
  switch (span->kind) {
    case TK_SPAN_DIFFERS:
      return span->frames > 0 ? word_count (span, "differs", "differ") : NULL;
    case TK_SPAN_DROPPED:
      return word_count (span, "is missing", "are missing");
    case TK_SPAN_ADDED:
      return word_count (span, "was added", "were added");
    case TK_SPAN_HIDDEN:
      return word_count (span, "is hidden or revealed by the container",
          "are hidden or revealed by the container");
    case TK_SPAN_RETIMED:
      return g_strdup_printf ("it is up to %s ms %s",
          tk_text_count ((guint64) (ABS (span->change) + 500) / 1000).text,
          span->change < 0 ? "early" : "late");
    case TK_SPAN_TURNED:
      return g_strdup ("the container turns, flips or crops the picture");
    case TK_SPAN_MISSING_TRACK:
      return g_strdup ("the track is missing");
    case TK_SPAN_ADDED_TRACK:
      return g_strdup ("it is no track of the recording");
    case TK_SPAN_OMITTED:
      return g_strdup ("left out of this clip; if one is what you expect, say --excerpt");
    case TK_SPAN_UNSTORED:
      return g_strdup ("listed, but not stored before the recorder stopped");
    case TK_SPAN_UNPROVED:
      return g_strdup ("what is there of it cannot be proved");
    case TK_SPAN_UNTURNED:
      return g_strdup ("it was recorded with an orientation, which the container has lost");
    case TK_SPAN_UNTIMED:
      return g_strdup ("the container gives the frames no times");
    case TK_SPAN_GAP:
      return g_strdup ("the source delivered nothing");
    default:
      return NULL;
  }
}
