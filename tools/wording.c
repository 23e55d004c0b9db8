#include "wording.h"

#include "text.h"
#include "wording-spans.h"

#include <inttypes.h>

static void
append_count (GString *text, guint64 intact, guint64 all, const char *noun)
{
  if (intact == 0)
    g_string_append_printf (text, "no %s is intact", noun);
  else
    g_string_append_printf (text, "%s%s %s intact",
        intact == all ? (intact == 1 ? "its " : "all ") : "the other ",
        tk_text_amount (intact, noun).text, intact == 1 ? "is" : "are");
}

static void
append_intact (GString *text, const TkReport *report)
{
  if (report->checked->len == 0)
    g_string_append (text, "no segment was checked");
  else
    append_count (text, report->intact_segments, report->checked_segments, "segment");
}

/* The end of a sentence that starts with "the manifest", or NULL. */
static const char *
find_manifest_fault (const TkReport *report)
{
  static const char *const lacks[TK_VOUCHERS] = {
    [TK_BY_HASH] = "does not have the expected hash",
    [TK_BY_KEY] = "is not signed by a trusted key",
    [TK_BY_TIME] = "has no timestamp from the given authority",
  };

  if (report->manifest->faults.total > 0)
    return "has been altered or damaged";
  for (int voucher = 0; voucher < TK_VOUCHERS; voucher++)
    if (report->vouched[voucher] == TK_VOUCHED_NOTHING)
      return lacks[voucher];
  return NULL;
}

static void
append_manifest_fault (GString *text, const TkReport *report)
{
  const char *fault = find_manifest_fault (report);

  g_string_append_printf (text, "the manifest %s", fault ? fault : "does not fit");
}

static void
append_lack_of_seal (GString *text, const TkReport *report)
{
  static const char *const early[TK_VOUCHERS] = {
    [TK_BY_HASH] = "the expected receipt",
    [TK_BY_KEY] = "the last trusted signature",
    [TK_BY_TIME] = "the timestamp",
  };

  if (!report->manifest->sealed)
    g_string_append (text, "there is no seal; ");
  for (int voucher = 0; report->manifest->sealed && voucher < TK_VOUCHERS; voucher++)
    if (report->vouched[voucher] == TK_VOUCHED_PART)
      g_string_append_printf (text, "%s is from before the seal; ", early[voucher]);
}

/* What an excerpt or a clip was taken from. */
static void
append_whole (GString *text, const TkManifest *manifest)
{
  const gint64 end = tk_span_of_all (manifest).time.end;

  if (end != TK_NO_TIME)
    g_string_append_printf (text, " of a recording that %s %s",
        manifest->sealed ? "ends at" : "is listed up to", tk_text_time (end).text);
}

char *
tk_word_excerpt (const TkManifest *manifest)
{
  const TkSpan held =
      tk_span_of_segments (manifest, manifest->excerpt.first, manifest->excerpt.last + 1);
  GString *text = g_string_new (NULL);

  tk_word_append_place (text, &held, "", "");
  if (manifest->excerpt.header > 1)
    g_string_append_printf (
        text, ", after the first %s,", tk_text_amount (manifest->excerpt.header, "segment").text);
  append_whole (text, manifest);
  return g_string_free (text, FALSE);
}

static void
append_listing (GString *text, const TkReport *report)
{
  const TkManifest *manifest = report->manifest;
  const TkSpan whole = tk_span_of_all (manifest);

  if (report->verdict == TK_VERDICT_MODIFIED) {
    append_manifest_fault (text, report);
    g_string_append (text, "; ");
  }
  append_lack_of_seal (text, report);
  if (manifest->parts)
    g_string_append_printf (
        text, "it lists %s", tk_text_amount (tk_parts_count (manifest->parts), "part").text);
  else
    g_string_append_printf (text, "it lists %s in %s",
        tk_text_amount (whole.bytes.size, "byte").text,
        tk_text_amount (manifest->segments->len, "segment").text);
  if (whole.time.start != TK_NO_TIME) {
    g_string_append (text, ", ");
    tk_word_append_time (text, whole.time);
  }
  g_string_append (text, "; the recording was not read");
}

static void
append_modified (GString *text, const TkReport *report)
{
  const GArray *damaged = report->damaged;

  if (damaged->len > 0)
    tk_word_append_damage (text, &g_array_index (damaged, TkSpan, 0));
  else
    append_manifest_fault (text, report);

  if (damaged->len > 1)
    g_string_append_printf (
        text, ", with damage in %s", tk_text_amount (damaged->len - 1, "more place").text);
  g_string_append (text, "; ");
  append_intact (text, report);
  if (report->partial && report->intact_segments > 0)
    g_string_append (text, " within the span");
  if (report->intact_segments > 0 && find_manifest_fault (report))
    g_string_append (text, ", by this manifest");
}

static void
append_sound (GString *text, const TkReport *report)
{
  const guint64 others = report->checked_segments - report->intact_segments;

  append_lack_of_seal (text, report);
  if (others > 0 && report->manifest->covers == TK_COVERS_FRAMES)
    g_string_append_printf (text, "%s %s; ",
        report->is_container ? "there is no full proof of" : "the recorder could not hash",
        tk_text_amount (others, "segment").text);
  else if (others > 0)
    g_string_append (text, "one segment was being patched; ");

  append_intact (text, report);
  if (!report->partial && !report->manifest->is_excerpt && !report->is_clip &&
      report->checked->len > 0) {
    const TkPeriod time = g_array_index (report->checked, TkSpan, 0).time;

    if (time.start != TK_NO_TIME) {
      g_string_append (text, ", ");
      tk_word_append_time (text, time);
    }
  }
}

char *
tk_word_clock (const TkManifest *manifest)
{
  const gint64 start = tk_span_of_all (manifest).time.start;

  if (start == TK_NO_TIME || start < G_TIME_SPAN_SECOND / 10)
    return NULL;
  return g_strdup_printf ("times here are the recorder's, by which the recording starts at %s; a "
                          "player may show that as 0:00.0",
      tk_text_time (start).text);
}

char *
tk_word_part (const TkPartFinding *part)
{
  static const char *const states[] = {
    [TK_PART_RENAMED] = "has been renamed to",
    [TK_PART_ROTATED] = "was rotated out: the recorder gave its name to a later part",
    [TK_PART_NOT_BEGUN] = "is not there, and was never closed",
    [TK_PART_UNLISTED] = "is of this set, but is not listed in its manifest",
    [TK_PART_NO_MANIFEST] = "has no manifest",
    [TK_PART_MISSING] = "is missing",
    [TK_PART_SWAPPED] = "has been swapped with",
    [TK_PART_MISPLACED] = "is out of its place, as",
    [TK_PART_FOREIGN] = "has been replaced by a file from another recording",
    [TK_PART_RESEALED] = "has another manifest than the one that it was sealed with",
  };
  const TkPartState state = part->state;

  if (state == TK_PART_IN_PLACE && part->verdict == TK_VERDICT_INTACT)
    return NULL;

  GString *text = g_string_new (NULL);
  g_string_printf (text, "part %" PRIu64 " (%s) ", part->index, part->path);
  if (state == TK_PART_IN_PLACE)
    g_string_append_printf (text, "is %s", tk_verdict_name (part->verdict));
  else
    g_string_append (text, states[state]);

  if (state == TK_PART_RENAMED || state == TK_PART_SWAPPED || state == TK_PART_MISPLACED)
    g_string_append_printf (text, " %s", part->found);
  if (state == TK_PART_RENAMED && part->verdict != TK_VERDICT_INTACT)
    g_string_append_printf (text, ", and is %s", tk_verdict_name (part->verdict));
  if (part->holds != TK_NO_PART && state != TK_PART_SWAPPED)
    g_string_append_printf (text, ", and part %" PRIu64 " is in its place", part->holds);
  return g_string_free (text, FALSE);
}

static void
append_set (GString *text, const TkReport *report)
{
  const TkPartFinding *first_bad = NULL;
  guint intact = 0, rotated = 0, unread = 0, bad = 0;

  for (guint i = 0; i < report->parts->len; i++) {
    const TkPartFinding *part = &g_array_index (report->parts, TkPartFinding, i);

    if (part->state == TK_PART_ROTATED)
      rotated++;
    else if (tk_part_is_passed_over (part))
      unread++;
    else if (part->verdict == TK_VERDICT_INTACT)
      intact++;
    else if (++bad && !first_bad && part->verdict == report->verdict)
      first_bad = part;
  }

  if (report->checked->len > 0) {
    g_string_append (text, "checked only ");
    tk_word_append_time (text, g_array_index (report->checked, TkSpan, 0).time);
    g_string_append (text, ": ");
  }
  if (report->not_covered->len > 0) {
    g_autofree char *hole = tk_word_span (&g_array_index (report->not_covered, TkSpan, 0));
    g_string_append_printf (text, "%s; ", hole);
  }
  if (report->verdict == TK_VERDICT_INCOMPLETE)
    append_lack_of_seal (text, report);
  if (first_bad) {
    g_autofree char *fault = tk_word_part (first_bad);

    g_string_append (text, fault);
    if (bad > 1)
      g_string_append_printf (
          text, ", with trouble in %s", tk_text_amount (bad - 1, "more part").text);
    g_string_append (text, "; ");
  } else if (report->verdict == TK_VERDICT_MODIFIED) {
    append_manifest_fault (text, report);
    g_string_append (text, "; ");
  }

  append_count (text, intact, intact + bad, intact == 0 ? "listed part" : "part");
  if (unread > 0)
    g_string_append_printf (text, " there, beside %s that %s not read",
        tk_text_amount (unread, "part").text, unread == 1 ? "was" : "were");
  if (rotated > 0)
    g_string_append_printf (
        text, ", after %s that the recorder rotated out", tk_text_amount (rotated, "part").text);
}

static void
append_recording (GString *text, const TkReport *report)
{
  if (report->partial && report->checked->len > 0) {
    g_string_append (text, "checked only ");
    tk_word_append_place (text, &g_array_index (report->checked, TkSpan, 0), "", "");
    g_string_append (text, ": ");
  }
  if (report->verdict == TK_VERDICT_MODIFIED)
    append_modified (text, report);
  else
    append_sound (text, report);
}

char *
tk_word_summary (const TkReport *report)
{
  GString *text = g_string_new (NULL);

  if (!report->manifest || (report->error && report->verdict == TK_VERDICT_UNREADABLE))
    return g_string_free (text, FALSE);

  if (report->manifest->is_excerpt) {
    g_autofree char *span = tk_word_excerpt (report->manifest);

    g_string_append_printf (
        text, "%san excerpt, %s: ", report->verdict == TK_VERDICT_INCOMPLETE ? "only " : "", span);
  }

  if (report->is_clip && report->verdict != TK_VERDICT_MODIFIED) {
    g_string_append (text, report->verdict == TK_VERDICT_INCOMPLETE ? "only a clip, " : "a clip, ");
    tk_word_append_time (text, report->clip);
    append_whole (text, report->manifest);
    g_string_append (text, ": ");
  }

  if (report->inspected)
    append_listing (text, report);
  else if (tk_report_is_of_set (report))
    append_set (text, report);
  else
    append_recording (text, report);
  return g_string_free (text, FALSE);
}
