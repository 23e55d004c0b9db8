#include "page.h"

#include "base/error.h"
#include "base/words.h"
#include "headline.h"
#include "print.h"

#define MAX_THUMBNAILS 12

static const char style[] = {
#include "style.inc"
  0,
};

struct _TkPage {
  gboolean thumbnails;
  TkReaders readers;
  GString *sections;
  GString *parts; /* the sections of a set's parts, which are made before its own */
  guint counts[TK_HEADLINES];
  TkHeadline worst; /* of all reports, those of parts too */
};

TkPage *
tk_page_new (gboolean thumbnails)
{
  return TK_NEW (TkPage, thumbnails, TK_ALL_READERS, g_string_new (NULL), g_string_new (NULL));
}

void
tk_page_free (TkPage *page)
{
  g_string_free (page->sections, TRUE);
  g_string_free (page->parts, TRUE);
  g_free (page);
}

TkReaders
tk_page_get_readers (const TkPage *page)
{
  return page->readers;
}

static void
append_sentence (GString *html, const char *before, const char *text, const char *after)
{
  g_autofree char *sentence = g_strconcat (text, ".", NULL);

  sentence[0] = g_ascii_toupper (sentence[0]);
  tk_markup_append (html, before, sentence, after);
}

/* The caller goes on with a sentence, and ends the paragraph. */
static void
open_verdict (GString *html, TkHeadline headline)
{
  const TkHeadlineLook *look = &tk_headline_looks[headline];

  g_string_append_printf (html, "<div class='verdict %s'><p><strong>%s</strong>%s ", look->style,
      look->word, look->caveat);
}

static void
append_meaning (const char *label, const char *sentence, const char *remedy, gpointer html)
{
  append_sentence (html, "", sentence, "</p>");
}

static void
append_row (const char *label, const char *sentence, const char *remedy, gpointer html)
{
  g_autofree char *whole = tk_add_advice (sentence, remedy);

  tk_markup_append (html, "<tr><th>", label, "</th>");
  tk_markup_append (html, "<td>", whole, "</td></tr>\n");
}

static void
append_item (const char *label, const char *sentence, const char *remedy, gpointer html)
{
  g_autofree char *whole = tk_add_advice (sentence, remedy);

  append_sentence (html, "<li>", whole, "</li>\n");
}

/* A topic without facts is left out, unless there is something to say @otherwise. */
static void
append_topic (
    GString *html, TkReport *report, TkTopic topic, const char *heading, const char *otherwise)
{
  const gboolean is_list = topic == TK_TOPIC_PROVED || topic == TK_TOPIC_LEFT_OPEN;
  const char *tag = is_list ? "ul" : "table";
  g_autoptr (GString) facts = g_string_new (NULL);

  tk_report_foreach_fact (report, topic, is_list ? append_item : append_row, facts);
  if (topic == TK_TOPIC_LEFT_OPEN && tk_headline_of (report) == TK_HEADLINE_MODIFIED)
    append_item (
        NULL, "who or what is behind this, and whether it was done on purpose", NULL, facts);
  if (topic == TK_TOPIC_LEFT_OPEN)
    append_item (NULL, "that the camera was shown the truth, which no hash can tell", NULL, facts);
  if (facts->len > 0)
    g_string_append_printf (html, "<h3>%s</h3><%s>\n%s</%s>\n", heading, tag, facts->str, tag);
  else if (otherwise)
    g_string_append_printf (html, "<h3>%s</h3><p>%s</p>\n", heading, otherwise);
}

static void
limit_readers (TkPage *page, const char *path)
{
  struct stat status;

  tk_readers_limit (&page->readers, stat (path, &status) == 0 ? &status : NULL);
}

/* Fields and markers may name a patient, as a picture shows one. */
static void
note_private (const char *label, const char *sentence, const char *remedy, gpointer is_private)
{
  *(gboolean *) is_private |= g_str_equal (label, "field") || g_str_equal (label, "marker");
}

static void
append_picture (TkPage *page, GString *html, const char *path, const char *picture)
{
  limit_readers (page, path);
  g_string_append_printf (
      html, "<img alt='A picture from the recording' src='data:image/jpeg;base64,%s'>", picture);
}

static void
append_thumbnails (TkPage *page, GString *html, TkReport *report)
{
  g_autoptr (GPtrArray) listed = tk_report_list_spans (report, TK_SPANS_LISTED);
  g_autoptr (GPtrArray) damaged = tk_report_list_spans (report, TK_SPANS_DAMAGED);
  gint64 origin = G_MAXINT64, start, end;

  for (guint i = 0; i < listed->len; i++)
    if (g_str_equal (tk_span_get_kind (listed->pdata[i]), "listed") &&
        tk_span_get_time (listed->pdata[i], &start, &end))
      origin = MIN (origin, start);

  for (guint i = 0, tried = 0; i < damaged->len && tried < MAX_THUMBNAILS; i++) {
    const TkSpan *span = damaged->pdata[i];

    if (!tk_span_get_time (span, &start, &end) || tk_span_get_track (span) >= 0 ||
        g_str_equal (tk_span_get_kind (span), "missing"))
      continue;
    if (tried++ == 0)
      g_string_append (html, "<h3>What the damaged places show now</h3>\n");

    const gint64 middle = start + (end - start) / 2;
    g_autofree char *picture =
        tk_thumbnail_take (tk_report_get_path (report), MAX (middle - origin, 0));
    g_string_append (html, "<figure class='picture'>");
    if (picture)
      append_picture (page, html, tk_report_get_path (report), picture);
    g_string_append_printf (html, "<figcaption>%s%s</figcaption></figure>\n",
        tk_words_time (middle).text, picture ? "" : ": no picture could be decoded");
  }
}

static void
append_details (TkPage *page, GString *html, TkReport *report)
{
  gboolean is_private = FALSE;

  tk_timeline_append (html, report);
  append_topic (html, report, TK_TOPIC_FINDINGS, "Findings", NULL);
  if (page->thumbnails)
    append_thumbnails (page, html, report);
  if (tk_report_is_part (report))
    return;
  append_topic (html, report, TK_TOPIC_CONTEXT, "What the recorder says of it", NULL);
  tk_report_foreach_fact (report, TK_TOPIC_CONTEXT, note_private, &is_private);
  if (is_private)
    limit_readers (page, tk_report_get_path (report));
  append_topic (
      html, report, TK_TOPIC_EVIDENCE, "Signer and time", "It has no signature and no timestamp.");
  append_topic (
      html, report, TK_TOPIC_PROVED, "What was proved", "Nothing beyond the findings above.");
  append_topic (html, report, TK_TOPIC_LEFT_OPEN, "What was not proved", NULL);
  append_topic (html, report, TK_TOPIC_IDENTITY, "Identity", NULL);
}

void
tk_page_add (TkPage *page, TkReport *report)
{
  GString *html = tk_report_is_part (report) ? page->parts : page->sections;
  g_autofree char *summary = tk_report_summarize (report);
  const TkHeadline headline = tk_headline_of (report);

  if (tk_report_is_part (report) && tk_report_get_verdict (report) == TK_VERDICT_INTACT)
    return;

  tk_markup_append (html, "<section><h2>", tk_report_get_path (report), "</h2>\n");
  page->worst = MAX (page->worst, headline);
  open_verdict (html, headline);
  tk_report_foreach_fact (report, TK_TOPIC_MEANING, append_meaning, html);
  if (*summary)
    append_sentence (html, "<p>", summary, "</p>");
  if (tk_report_get_error (report))
    append_sentence (html, "<p>", tk_report_get_error (report)->message, "</p>");
  g_string_append (html, "</div>\n");
  if (*summary || tk_report_get_receipt (report))
    append_details (page, html, report);
  g_string_append (html, "</section>\n");

  if (!tk_report_is_part (report)) {
    page->counts[headline]++;
    g_string_append (html, page->parts->str);
    g_string_truncate (page->parts, 0);
  }
}

static void
append_overview (GString *html, const TkPage *page)
{
  g_autoptr (GString) counts = g_string_new (NULL);
  guint total = 0;

  for (gsize each = TK_HEADLINES; each-- > 0;) {
    if (page->counts[each] > 0)
      g_string_append_printf (counts, "%s%u %s%s", total > 0 ? ", " : "", page->counts[each],
          tk_headline_looks[each].word, tk_headline_looks[each].caveat);
    total += page->counts[each];
  }
  if (total > 1) {
    open_verdict (html, page->worst);
    g_string_append_printf (
        html, "That is the worst of %u verdicts: %s.</p></div>\n", total, counts->str);
  }
}

GString *
tk_page_finish (const TkPage *page, const char *command)
{
  g_autoptr (GDateTime) now = g_date_time_new_now_utc ();
  g_autofree char *time = g_date_time_format (now, "%Y-%m-%d %H:%M UTC");
  GString *html = g_string_new (NULL);

  g_string_printf (html,
      "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>\n"
      "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; style-src "
      "'unsafe-inline'; img-src data:\">\n"
      "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
      "<title>Recording check: %s%s</title>\n<style>\n%s</style></head><body>\n"
      "<header><h1>Recording check</h1><p>Made by TreeKeccak " TK_VERSION " on %s</p></header>\n",
      tk_headline_looks[page->worst].word, tk_headline_looks[page->worst].caveat, style, time);
  tk_timeline_append_patterns (html);
  append_overview (html, page);
  g_string_append (html, page->sections->str);
  tk_markup_append (html,
      "<section><h2>Repeating this check</h2><p>This page is not signed, and proves nothing by "
      "itself. Anyone who has the files can get the verdict again:</p><pre>",
      command, "</pre></section>\n</body></html>\n");
  return html;
}
