#include "print-report.h"

#include "command.h"
#include "escape.h"
#include "facts.h"
#include "terminal.h"
#include "wording.h"

#include <stdio.h>

static void
print_headline (const TkReport *report)
{
  g_autofree char *verdict = g_ascii_strup (
      tk_report_can_say (report, report->verdict) ? tk_verdict_name (report->verdict) : "", -1);
  g_autofree char *summary = tk_word_summary (report);
  g_autofree char *safe_path = tk_escape (report->path);
  g_autofree char *safe_summary = tk_escape (summary);
  g_autofree char *painted = tk_terminal_paint (verdict,
      report->verdict == TK_VERDICT_INTACT         ? TK_COLOR_GREEN
          : report->verdict == TK_VERDICT_MODIFIED ? TK_COLOR_RED
                                                   : TK_COLOR_YELLOW);

  printf ("%s: %s%s%s\n", safe_path, painted, *verdict && *summary ? "  " : "", safe_summary);
}

static void
print_fact (const char *label, const char *sentence, G_GNUC_UNUSED gpointer unused)
{
  g_autofree char *safe = tk_escape (sentence);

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
  tk_terminal_begin_lines ();
  if (json)
    tk_report_print_json (report);
  else if (report->verdict != TK_VERDICT_INTACT || !tk_command_is_quiet ())
    print_text (report);
  tk_terminal_end_lines ();
  if (report->error)
    tk_complain ("%s", report->error->message);
}
