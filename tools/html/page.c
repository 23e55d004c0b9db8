#include "page.h"

#include "facts.h"
#include "markup.h"
#include "text.h"
#include "thumbnail.h"
#include "timeline.h"
#include "wording.h"

#define MAX_THUMBNAILS 12

static const char style[] = {
#include "style.inc"
  0,
};

struct _TkPage {
  gboolean thumbnails;
  GString *sections;
  GString *parts; /* the sections of a set's parts, which are made before its own */
  guint counts[TK_VERDICT_INCOMPLETE + 1];
};

TkPage *
tk_page_new (gboolean thumbnails)
{
  const TkPage page = { thumbnails, g_string_new (NULL), g_string_new (NULL) };

  return g_memdup2 (&page, sizeof page);
}

void
tk_page_free (TkPage *page)
{
  g_string_free (page->sections, TRUE);
  g_string_free (page->parts, TRUE);
  g_free (page);
}

static const char *
word_verdict (const TkReport *report)
{
  const gboolean is_vouched = report->vouched[TK_BY_HASH] >= TK_VOUCHED_PART ||
      report->vouched[TK_BY_KEY] >= TK_VOUCHED_PART;

  switch (report->verdict) {
    case TK_VERDICT_INTACT:
      if (!is_vouched)
        return "It matches its manifest, but nothing was given to show that the manifest is "
               "genuine.";
      if (report->manifest->sealed_later)
        return "What was checked is as it was when it was sealed, which was after its recording.";
      return report->partial || report->manifest->is_excerpt || report->is_clip
          ? "The span that was checked is exactly as it was recorded."
          : report->is_container ? "Its picture and sound are exactly as they were recorded."
                                 : "It is exactly as it was recorded.";
    case TK_VERDICT_MODIFIED:
      return report->content == TK_VERDICT_MODIFIED || report->damaged->len > 0
          ? "It has been changed or damaged since it was recorded."
          : "It cannot be shown to be genuine.";
    case TK_VERDICT_INCOMPLETE:
      if (report->intact_segments == 0 && report->parts->len == 0)
        return "None of it is covered by its manifest, so nothing is known of it.";
      if (report->not_vouched->len > 0)
        return "Some of it is not vouched for, and could have been added or changed later.";
      return "Nothing that was checked has changed, but that may not be the whole recording.";
    default:
      return "It could not be checked.";
  }
}

static void
append_sentence (GString *html, const char *before, const char *text, const char *after)
{
  g_autofree char *sentence = g_strconcat (text, ".", NULL);

  sentence[0] = g_ascii_toupper (sentence[0]);
  tk_markup_append (html, before, sentence, after);
}

static void
open_verdict (GString *html, TkVerdict verdict, const char *sentence)
{
  const char *name = tk_verdict_name (verdict);

  g_string_append_printf (
      html, "<div class='verdict %s'><p><strong>%s</strong> %s</p>", name, name, sentence);
}

static void
append_row (const char *label, const char *sentence, gpointer html)
{
  tk_markup_append (html, "<tr><th>", label, "</th>");
  tk_markup_append (html, "<td>", sentence, "</td></tr>\n");
}

static void
append_item (G_GNUC_UNUSED const char *label, const char *sentence, gpointer html)
{
  append_sentence (html, "<li>", sentence, "</li>\n");
}

/* A topic without facts is left out, unless there is something to say @otherwise. */
static void
append_topic (GString *html, const TkReport *report, TkTopic topic, const char *heading,
    const char *otherwise)
{
  const gboolean is_list = topic == TK_TOPIC_PROVED || topic == TK_TOPIC_LEFT_OPEN;
  const char *tag = is_list ? "ul" : "table";
  g_autoptr (GString) facts = g_string_new (NULL);

  tk_facts_tell (report, topic, is_list ? append_item : append_row, facts);
  if (topic == TK_TOPIC_LEFT_OPEN && report->verdict == TK_VERDICT_MODIFIED)
    append_item (NULL, "who or what is behind this, and whether it was done on purpose", facts);
  if (topic == TK_TOPIC_LEFT_OPEN)
    append_item (NULL, "that the camera was shown the truth, which no hash can tell", facts);
  if (facts->len > 0)
    g_string_append_printf (html, "<h3>%s</h3><%s>\n%s</%s>\n", heading, tag, facts->str, tag);
  else if (otherwise)
    g_string_append_printf (html, "<h3>%s</h3><p>%s</p>\n", heading, otherwise);
}

static void
append_thumbnails (GString *html, const TkReport *report)
{
  const TkManifest *manifest = report->manifest;
  const gint64 origin = tk_span_of_segments (
      manifest, manifest->is_excerpt ? manifest->excerpt.first : 0, manifest->segments->len)
                            .time.start;

  for (guint i = 0, tried = 0; i < report->damaged->len && tried < MAX_THUMBNAILS; i++) {
    const TkSpan *span = &g_array_index (report->damaged, TkSpan, i);
    const gint64 middle = span->time.start + (span->time.end - span->time.start) / 2;

    if (span->time.start == TK_NO_TIME || span->kind == TK_SPAN_MISSING)
      continue;
    if (tried++ == 0)
      g_string_append (html, "<h3>What the damaged places show now</h3>\n");

    g_autofree char *picture = tk_thumbnail_take (report->path, MAX (middle - origin, 0));
    g_string_append (html, "<figure class='picture'>");
    if (picture)
      g_string_append_printf (html,
          "<img alt='A picture from the recording' src='data:image/jpeg;base64,%s'>", picture);
    g_string_append_printf (html, "<figcaption>%s%s</figcaption></figure>\n",
        tk_text_time (middle).text, picture ? "" : ": no picture could be decoded");
  }
}

static void
append_details (const TkPage *page, GString *html, const TkReport *report)
{
  tk_timeline_append (html, report);
  append_topic (html, report, TK_TOPIC_FINDINGS, "Findings", NULL);
  if (page->thumbnails && report->manifest->covers == TK_COVERS_FILE)
    append_thumbnails (html, report);
  if (report->within_set)
    return;
  append_topic (
      html, report, TK_TOPIC_VOUCHERS, "Signer and time", "It has no signature and no timestamp.");
  append_topic (
      html, report, TK_TOPIC_PROVED, "What was proved", "Nothing beyond the findings above.");
  append_topic (html, report, TK_TOPIC_LEFT_OPEN, "What was not proved", NULL);
  append_topic (html, report, TK_TOPIC_IDENTITY, "Identity", NULL);
}

void
tk_page_add (TkPage *page, const TkReport *report)
{
  GString *html = report->within_set ? page->parts : page->sections;
  g_autofree char *summary = tk_word_summary (report);

  if (report->within_set && report->verdict == TK_VERDICT_INTACT)
    return;

  tk_markup_append (html, "<section><h2>", report->path, "</h2>\n");
  open_verdict (html, report->verdict, word_verdict (report));
  if (*summary)
    append_sentence (html, "<p>", summary, "</p>");
  if (report->error)
    append_sentence (html, "<p>", report->error->message, "</p>");
  g_string_append (html, "</div>\n");
  if (report->manifest)
    append_details (page, html, report);
  g_string_append (html, "</section>\n");

  if (!report->within_set) {
    page->counts[report->verdict]++;
    g_string_append (html, page->parts->str);
    g_string_truncate (page->parts, 0);
  }
}

static void
append_overview (GString *html, const TkPage *page, TkVerdict verdict)
{
  g_autoptr (GString) counts = g_string_new (NULL);
  guint total = 0;

  for (gsize each = 0; each < G_N_ELEMENTS (page->counts); each++) {
    if (page->counts[each] > 0)
      g_string_append_printf (
          counts, "%s%u %s", total > 0 ? ", " : "", page->counts[each], tk_verdict_name (each));
    total += page->counts[each];
  }
  if (total > 1) {
    g_autofree char *sentence =
        g_strdup_printf ("That is the worst of %u verdicts: %s.", total, counts->str);

    open_verdict (html, verdict, sentence);
    g_string_append (html, "</div>\n");
  }
}

GString *
tk_page_finish (const TkPage *page, TkVerdict verdict, const char *command)
{
  g_autoptr (GDateTime) now = g_date_time_new_now_utc ();
  g_autofree char *time = g_date_time_format (now, "%Y-%m-%d %H:%M UTC");
  GString *html = g_string_new (NULL);

  g_string_printf (html,
      "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>\n"
      "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; style-src "
      "'unsafe-inline'; img-src data:\">\n"
      "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
      "<title>Recording check: %s</title>\n<style>\n%s</style></head><body>\n"
      "<header><h1>Recording check</h1><p>Made by TreeKeccak " TK_VERSION " on %s</p></header>\n",
      tk_verdict_name (verdict), style, time);
  tk_timeline_append_patterns (html);
  append_overview (html, page, verdict);
  g_string_append (html, page->sections->str);
  tk_markup_append (html,
      "<section><h2>Repeating this check</h2><p>This page is not signed, and proves nothing by "
      "itself. Anyone who has the files can get the verdict again:</p><pre>",
      command, "</pre></section>\n</body></html>\n");
  return html;
}
