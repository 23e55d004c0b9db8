#include "print-report.h"

#include "text.h"

#include <inttypes.h>
#include <stdio.h>

/* Spans shown under one label. The JSON form has them all. */
#define MAX_SPANS 20

static void
append_segments (GString *text, const TkSpan *span)
{
  if (span->first_segment == span->last_segment)
    g_string_append_printf (text, "segment %" PRIu64, span->first_segment);
  else
    g_string_append_printf (
        text, "segments %" PRIu64 " to %" PRIu64, span->first_segment, span->last_segment);
}

static void
append_time (GString *text, TkPeriod time)
{
  g_string_append_printf (
      text, "%s to %s", tk_text_time (time.start).text, tk_text_time (time.end).text);
}

/* "12:00.0 to 12:02.0 differs (segment 360)", or without times, "segment 360 differs". */
static void
append_place (GString *text, const TkSpan *span, const char *verb, const char *plural_verb)
{
  if (span->time.start == TK_NO_TIME) {
    append_segments (text, span);
    g_string_append (text, span->first_segment == span->last_segment ? verb : plural_verb);
    return;
  }
  append_time (text, span->time);
  g_string_append_printf (text, "%s (", verb);
  append_segments (text, span);
  g_string_append_c (text, ')');
}

static void
append_damage (GString *text, const TkSpan *span)
{
  if (span->kind == TK_SPAN_APPENDED)
    g_string_append_printf (text, "the file goes on for %s after its seal",
        tk_text_amount (span->bytes.size, "byte").text);
  else if (span->kind == TK_SPAN_MISSING)
    append_place (text, span, " is missing", " are missing");
  else
    append_place (text, span, " differs", " differ");
}

static void
append_intact (GString *text, const TkReport *report)
{
  const guint64 intact = report->intact_segments;

  if (report->checked->len == 0)
    g_string_append (text, "no segment was checked");
  else if (intact == 0)
    g_string_append (text, "no segment is intact");
  else
    g_string_append_printf (text, "%s%s %s intact",
        intact == report->checked_segments ? (intact == 1 ? "its " : "all ") : "the other ",
        tk_text_amount (intact, "segment").text, intact == 1 ? "is" : "are");
}

static void
append_modified (GString *text, const TkReport *report)
{
  const GArray *damaged = report->damaged;

  if (damaged->len > 0)
    append_damage (text, &g_array_index (damaged, TkSpan, 0));
  else if (report->manifest->faults.total > 0)
    g_string_append (text, "the manifest has been altered or damaged");
  else
    g_string_append (text, "the manifest does not have the expected hash");

  if (damaged->len > 1)
    g_string_append_printf (
        text, ", with damage in %s", tk_text_amount (damaged->len - 1, "more place").text);
  g_string_append (text, "; ");
  append_intact (text, report);
  if (report->intact_segments > 0 &&
      (report->manifest->faults.total > 0 || report->vouched == TK_VOUCHED_NOTHING))
    g_string_append (text, ", by this manifest");
}

static void
append_sound (GString *text, const TkReport *report)
{
  if (report->verdict == TK_VERDICT_INCOMPLETE)
    g_string_append (text,
        report->manifest->sealed ? "the expected receipt is from before the seal; "
                                 : "there is no seal; ");
  if (report->intact_segments < report->checked_segments)
    g_string_append (text, "one segment was being patched; ");

  append_intact (text, report);
  if (!report->partial && report->checked->len > 0) {
    const TkPeriod time = g_array_index (report->checked, TkSpan, 0).time;

    if (time.start != TK_NO_TIME) {
      g_string_append (text, ", ");
      append_time (text, time);
    }
  }
}

static void
print_headline (const TkReport *report)
{
  g_autofree char *name = tk_text_escape (report->path);
  g_autofree char *verdict = g_ascii_strup (tk_verdict_name (report->verdict), -1);
  g_autoptr (GString) text = g_string_new (NULL);

  if (report->verdict != TK_VERDICT_UNREADABLE) {
    g_string_append (text, "  ");
    if (report->partial && report->checked->len > 0) {
      g_string_append (text, "checked only ");
      append_place (text, &g_array_index (report->checked, TkSpan, 0), "", "");
      g_string_append (text, ": ");
    }
    if (report->verdict == TK_VERDICT_MODIFIED)
      append_modified (text, report);
    else
      append_sound (text, report);
  }
  printf ("%s: %s%s\n", name, verdict, text->str);
}

static void print_detail (const char *label, const char *format, ...) G_GNUC_PRINTF (2, 3);

static void
print_detail (const char *label, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  g_autofree char *safe = tk_text_escape (text);
  printf ("  %-12s %s\n", label, safe);
}

static void
print_spans (const char *label, const GArray *spans)
{
  static const char *const reasons[] = {
    [TK_SPAN_DIFFERS] = "differs",
    [TK_SPAN_MISSING] = "the file ends too soon",
    [TK_SPAN_APPENDED] = "added after the seal",
    [TK_SPAN_UNLISTED] = "in no listed segment",
    [TK_SPAN_REWRITING] = "being patched when the manifest ends",
    [TK_SPAN_UNREADABLE] = "could not be read",
    [TK_SPAN_LATER] = "listed after the expected receipt",
    [TK_SPAN_REWRITTEN] = "rewritten after the expected receipt",
  };

  for (guint i = 0; i < MIN (spans->len, MAX_SPANS); i++) {
    const TkSpan *span = &g_array_index (spans, TkSpan, i);
    g_autoptr (GString) place = g_string_new (NULL);

    if (span->first_segment != TK_NO_SEGMENT) {
      append_place (place, span, "", "");
      g_string_append (place, ", ");
    }
    print_detail (label, "%sbytes %s to %s: %s", place->str,
        tk_text_count (span->bytes.offset).text,
        tk_text_count (span->bytes.offset + span->bytes.size - 1).text, reasons[span->kind]);
  }
  if (spans->len > MAX_SPANS)
    print_detail (label, "and %u more, which --json lists", spans->len - MAX_SPANS);
}

static void
print_remarks (const char *label, const TkRemarks *remarks)
{
  const guint kept = remarks->sentences ? remarks->sentences->len : 0;

  for (guint i = 0; i < kept; i++)
    print_detail (label, "%s", (const char *) remarks->sentences->pdata[i]);
  if (remarks->total > kept)
    print_detail (label, "and %s more", tk_text_count (remarks->total - kept).text);
}

static void
print_identity (const TkReport *report)
{
  const TkManifest *manifest = report->manifest;
  const gboolean by_receipt =
      report->vouched == TK_VOUCHED_PART || report->vouched == TK_VOUCHED_ALL;

  if (manifest->recording)
    print_detail ("recording", "%.64s, created %.64s%s", manifest->recording, manifest->created,
        by_receipt ? "" : " (not vouched for)");
  if (manifest->sealed)
    print_detail ("top", "%s%s", tk_digest_hex (&manifest->seal.top).text,
        report->vouched == TK_VOUCHED_CONTENT ? " (as expected)" : "");
  if (manifest->has_receipt)
    print_detail ("receipt", "%s%s", tk_digest_hex (&manifest->receipt).text,
        report->vouched == TK_VOUCHED_ALL ? " (as expected)" : "");
  if (manifest->sealed && manifest->seal.stopped)
    print_detail ("ending", "the recorder was stopped in order, before the end of its stream");
  for (guint i = 0; i < manifest->signers->len; i++)
    print_detail ("signed by", "%s (a key from the manifest itself, so it vouches for nothing)",
        (const char *) manifest->signers->pdata[i]);
}

void
tk_report_print_text (const TkReport *report)
{
  g_auto (GStrv) left_open = tk_report_left_open (report);

  print_headline (report);
  if (!report->manifest)
    return;

  print_spans ("damaged", report->damaged);
  print_spans ("not covered", report->not_covered);
  print_spans ("not vouched", report->not_vouched);
  print_remarks ("manifest", &report->manifest->faults);
  if (report->vouched == TK_VOUCHED_NOTHING)
    print_detail ("expected", "the hash is neither the top nor the receipt of a line in the chain");
  print_remarks ("note", &report->manifest->notes);
  if (!report->manifest->refusal)
    print_identity (report);
  for (char **sentence = left_open; *sentence; sentence++)
    print_detail ("left open", "%s", *sentence);
}

GStrv
tk_report_left_open (const TkReport *report)
{
  g_autoptr (GStrvBuilder) sentences = g_strv_builder_new ();

  if (report->verdict == TK_VERDICT_MODIFIED || report->verdict == TK_VERDICT_UNREADABLE)
    return g_strv_builder_end (sentences);

  if (report->partial)
    g_strv_builder_add (sentences, "the rest of the file, which was not read");
  if (report->vouched == TK_VOUCHED_NOT_ASKED)
    g_strv_builder_add (sentences,
        "forgery: whoever can edit the file can write it a new manifest, so compare a receipt "
        "that was kept elsewhere, with --expect");
  if (report->vouched == TK_VOUCHED_CONTENT)
    g_strv_builder_add (sentences, "the times and the identity, which a top does not pin");
  if (report->verdict == TK_VERDICT_INCOMPLETE)
    g_strv_builder_add (sentences,
        report->vouched == TK_VOUCHED_NOT_ASKED
            ? "a deliberate cut: it looks like a crash, unless a witness kept the last receipt"
            : "all that came after the expected receipt, unless that was the recorder's last");
  return g_strv_builder_end (sentences);
}
