#include "print-report.h"

#include "command.h"
#include "facts.h"
#include "text.h"
#include "wording.h"

#include <stdio.h>

static void
print_headline (const TkReport *report)
{
  g_autofree char *verdict = g_ascii_strup (
      tk_report_can_say (report, report->verdict) ? tk_verdict_name (report->verdict) : "", -1);
  g_autofree char *summary = tk_word_summary (report);
  g_autofree char *line =
      g_strconcat (report->path, ": ", verdict, *verdict && *summary ? "  " : "", summary, NULL);
  g_autofree char *safe = tk_text_escape (line);

  puts (safe);
}

static void
print_fact (const char *label, const char *sentence, G_GNUC_UNUSED gpointer unused)
{
  g_autofree char *safe = tk_text_escape (sentence);

  printf ("  %-12s %s\n", label, safe);
}

static void
print_text (const TkReport *report)
{
  static const TkTopic topics[] = { TK_TOPIC_FINDINGS, TK_TOPIC_IDENTITY, TK_TOPIC_VOUCHERS,
    TK_TOPIC_LEFT_OPEN };

  print_headline (report);
  /* The set's own report follows, and says all that there is to say of its sound parts. */
  if (!report->manifest || (report->within_set && report->verdict == TK_VERDICT_INTACT))
    return;
  for (gsize i = 0; i < G_N_ELEMENTS (topics); i++)
    tk_facts_tell (report, topics[i], print_fact, NULL);
}

void
tk_report_print (const TkReport *report, gboolean json)
{
  if (json)
    tk_report_print_json (report);
  else
    print_text (report);
  if (report->error)
    tk_complain ("%s", report->error->message);
  (void) fflush (stdout);
}
