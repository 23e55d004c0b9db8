#include "print-report.h"

#include "text.h"
#include "wording.h"

#include <inttypes.h>
#include <stdio.h>

/* Spans shown under one label. The JSON form has them all. */
#define MAX_SPANS 20

static void
print_headline (const TkReport *report)
{
  g_autofree char *verdict = g_ascii_strup (tk_verdict_name (report->verdict), -1);
  g_autofree char *summary = tk_word_summary (report);
  g_autofree char *line =
      g_strconcat (report->path, ": ", verdict, *summary ? "  " : "", summary, NULL);
  g_autofree char *safe = tk_text_escape (line);

  puts (safe);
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
  for (guint i = 0; i < MIN (spans->len, MAX_SPANS); i++) {
    g_autofree char *text = tk_word_span (&g_array_index (spans, TkSpan, i));

    print_detail (label, "%s", text);
  }
  if (spans->len > MAX_SPANS)
    print_detail (label, "and %u more, which --json lists", spans->len - MAX_SPANS);
}

/* Rotation may have taken thousands, and the first line counts them. */
static void
print_parts (const GArray *parts)
{
  for (guint i = 0; i < parts->len; i++) {
    const TkPartFinding *part = &g_array_index (parts, TkPartFinding, i);
    g_autofree char *text = part->state == TK_PART_ROTATED ? NULL : tk_word_part (part);

    if (text)
      print_detail (part->verdict == TK_VERDICT_MODIFIED ? "damaged" : "note", "%s", text);
  }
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
  if (*manifest->membership.set)
    print_detail (
        "part", "%" PRIu64 " of the set %s", manifest->membership.index, manifest->membership.set);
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
  g_auto (GStrv) left_open = tk_word_left_open (report);

  print_headline (report);
  /* The set's own report follows, and says all that there is to say of its sound parts. */
  if (!report->manifest || (report->within_set && report->verdict == TK_VERDICT_INTACT))
    return;

  print_parts (report->parts);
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
