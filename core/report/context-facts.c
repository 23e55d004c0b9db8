/* What a recording is of, when its recorder says that it was made, and what was cut out of it. */
#include "report/teller.h"

#define DATE(microseconds) tk_words_date ((microseconds) / G_USEC_PER_SEC).text

static const char *
word_caveat (const TkTeller *teller, guint64 line)
{
  return tk_weighing_vouches_for (teller->weighing, line) ? "" : " (not vouched for)";
}

static void
tell_fields (const TkTeller *teller)
{
  const GArray *fields = teller->manifest->fields, *required = teller->weighing->required;

  for (guint i = 0; i < fields->len; i++) {
    const TkValue *field = &g_array_index (fields, TkValue, i);

    say (teller, "field", "%s%s%s%s", field->name, word_caveat (teller, TK_HEADER_LINE),
        field->text ? ": " : " is withheld", field->text ? field->text : "");
  }
  for (guint i = 0; i < required->len; i++) {
    const TkRequirement *requirement = &g_array_index (required, TkRequirement, i);
    g_autofree char *words = tk_word_requirement (requirement);

    tk_advise (teller, requirement->state == TK_REQUIREMENT_UNVOUCHED ? "trust" : NULL, "required",
        "%s", words);
  }
}

/* All are told, so that none can be crowded out. */
static void
tell_markers (const TkTeller *teller)
{
  for (guint i = 0; i < teller->manifest->markers->len; i++) {
    const TkMarker *marker = &g_array_index (teller->manifest->markers, TkMarker, i);
    const char *text = marker->value.text;

    say (teller, "marker", "at %s%s%s%s%s%s", tk_words_time (marker->time).text,
        marker->clock.wall ? ", " : "", marker->clock.wall ? DATE (marker->clock.wall) : "",
        word_caveat (teller, marker->line), text ? ": " : ", with its text withheld",
        text ? text : "");
  }
}

static void
tell_clock_at_damage (const TkTeller *teller)
{
  const GArray *damaged = teller->result->spans[TK_SPANS_DAMAGED],
               *segments = teller->manifest->segments;

  for (guint i = 0; i < MIN (damaged->len, TK_MAX_FACTS); i++) {
    const TkSpan *span = tk_span_at (damaged, i);
    const TkSegment *first =
        span->first_segment < segments->len ? tk_segment_at (segments, span->first_segment) : NULL;

    if (first && first->index == span->first_segment && first->time.start != TK_NO_TIME &&
        first->clock.wall != 0)
      say (teller, "clock", "read %s at %s, where damage starts", DATE (first->clock.wall),
          tk_words_time (first->time.start).text);
  }
}

static void
tell_clock (const TkTeller *teller)
{
  const TkClockLog *log = &teller->result->clock;
  const guint steps = log->steps ? log->steps->len : 0;
  const gboolean is_vouched =
      is_latest (teller->result, TK_BY_HASH) || is_latest (teller->result, TK_BY_KEY);

  if (log->first.wall != 0)
    say (teller, "clock", "%s to %s, as the recorder claims%s", DATE (log->first.wall),
        DATE (log->last.wall), is_vouched ? "" : " (not vouched for)");
  for (guint i = 0; i < MIN (steps, TK_MAX_FACTS); i++) {
    const TkClockStep *step = &g_array_index (log->steps, TkClockStep, i);

    say (teller, "clock", "was set %s by %s before %s, and then read %s",
        step->change < 0 ? "back" : "forward", tk_words_time (ABS (step->change)).text,
        tk_words_time (MAX (step->time, 0)).text, DATE (step->wall));
  }
  if (steps > TK_MAX_FACTS)
    tk_advise (teller, "spans", "clock", "and %u more steps", steps - TK_MAX_FACTS);
}

void
tk_tell_context (const TkTeller *teller)
{
  const TkLink *link = &teller->manifest->link;

  tell_fields (teller);
  if (teller->manifest->has_link)
    say (teller, "follows", "the recording %s%swith the receipt %s%s", link->recording,
        *link->recording ? " " : "", tk_digest_hex (&link->receipt).text,
        word_caveat (teller, TK_HEADER_LINE));
  tell_clock (teller);
  tell_clock_at_damage (teller);
  tell_markers (teller);
}

static void
tell_signer (
    const TkTeller *teller, const TkWeighedNotice *weighed, const char *label, const char *what)
{
  const char *time = weighed->notice->time;

  if (weighed->name)
    say (teller, label, "%sat %.64s by its signer's clock, with the trusted key %s of %s", what,
        time, weighed->fingerprint.text, weighed->name);
  else if (*weighed->fingerprint.text)
    tk_advise (teller, weighed->notice->cuts ? "redactors" : "retirers", label,
        "%sat %.64s by its signer's clock, with the key %s, which is not trusted for that", what,
        time, weighed->fingerprint.text);
  else
    say (teller, label, "%sat %.64s, says a notice that nobody has signed", what, time);
}

static void
tell_cut (const TkTeller *teller, const TkCut *cut)
{
  for (guint i = 0; i < cut->runs->len; i++) {
    const TkSegmentRun run = g_array_index (cut->runs, TkSegmentRun, i);
    TkSpan span = TK_BARE_SPAN (TK_SPAN_REDACTED, .time = TK_NO_PERIOD);
    g_autoptr (GString) place = g_string_new (NULL);

    span.first_segment = run.first;
    span.last_segment = run.last;
    span.time = tk_segment_run_time (run, teller->manifest->segments);
    tk_word_append_place (place, &span, NULL);
    if (run.track != TK_ALL_TRACKS)
      g_string_append_printf (place, " of track %d", run.track);
    say (teller, "cut out", "%s: %s", place->str, cut->reason);
  }
}

/* "parts 0 to 3, 7, " */
static char *
word_parts (const GArray *parts)
{
  GString *text = g_string_new (parts->len == 1 ? "part " : "parts ");
  const guint64 *numbers = &g_array_index (parts, guint64, 0);

  for (guint first = 0, last = 0, runs = 0; first < parts->len; first = ++last) {
    while (last + 1 < parts->len && numbers[last + 1] == numbers[last] + 1)
      last++;
    if (runs++ == TK_MAX_FACTS) {
      g_string_append (text, "and more, ");
      break;
    }
    g_string_append_printf (text, "%" PRIu64, numbers[first]);
    if (last > first)
      g_string_append_printf (text, " to %" PRIu64, numbers[last]);
    g_string_append (text, ", ");
  }
  return g_string_free (text, FALSE);
}

void
tk_tell_notices (const TkTeller *teller)
{
  const GArray *notices = teller->weighing->notices;
  const guint skipped = notices->len - MIN (notices->len, TK_MAX_FACTS);

  if (skipped > 0)
    tk_advise (
        teller, "spans", "retired", "by %s", tk_words_amount (skipped, "earlier notice").text);
  for (guint i = skipped; i < notices->len; i++) {
    const TkWeighedNotice *weighed = &g_array_index (notices, TkWeighedNotice, i);
    const TkNotice *notice = weighed->notice;
    g_autofree char *parts = notice->parts ? word_parts (notice->parts) : NULL;

    tell_signer (teller, weighed, parts ? "retired" : "redacted", parts ? parts : "");
    if (notice->reason)
      say (teller, "reason", "%s", notice->reason);
    for (guint number = 0; notice->cuts && number < notice->cuts->len; number++)
      tell_cut (teller, &g_array_index (notice->cuts, TkCut, number));
  }
}
