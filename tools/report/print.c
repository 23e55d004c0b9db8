#include "print.h"

#include "headline.h"

#include <stdio.h>

char *
tk_add_advice (const char *sentence, const char *remedy)
{
  static const char *const advice[][2] = {
    { "excerpt", "; if one is what you expect, say --excerpt" },
    { "export", "; to watch only what is proved, use treekeccak export" },
    { "run", ", and --from with its start exports it" },
    { "spans", ", which --json lists" },
    { "authorities", ": check it with --ca" },
    { "issuers", ": check it with --issuer" },
    { "redactors", "; if it is, name it with --redactor" },
    { "retirers", "; if it is, name it with --retirer" },
    { "trust",
        ", so check a signature with --trust, or a receipt that was kept elsewhere with --expect" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (advice); i++)
    if (g_strcmp0 (remedy, advice[i][0]) == 0)
      return g_strconcat (sentence, advice[i][1], NULL);
  return g_strdup (sentence);
}

void
tk_print_fact (const char *label, const char *sentence, const char *remedy, gpointer only_label)
{
  g_autofree char *whole = tk_add_advice (sentence, remedy);

  if (!only_label || g_str_equal (label, only_label))
    printf ("  %-12s %s\n", label, whole);
}

static void
print_text (TkReport *report, TkForm form)
{
  static const TkTopic topics[] = { TK_TOPIC_FINDINGS, TK_TOPIC_CONTEXT, TK_TOPIC_IDENTITY,
    TK_TOPIC_EVIDENCE, TK_TOPIC_LEFT_OPEN };
  const TkVerdict verdict = tk_report_get_verdict (report);
  const TkHeadlineLook *look = &tk_headline_looks[tk_headline_of (report)];
  g_autofree char *word = g_ascii_strup (
      form == TK_FORM_INSPECTION && verdict == TK_VERDICT_INCOMPLETE ? "" : look->word, -1);
  g_autofree char *summary = tk_report_summarize (report);
  g_autofree char *safe_path = tk_escape (tk_report_get_path (report));
  g_autofree char *painted = tk_terminal_paint (word, look->color);

  printf ("%s: %s%s%s\n", safe_path, painted, *word && *summary ? "  " : "", summary);
  /* The set's own report follows, and says all that there is to say of its sound parts. */
  for (gsize i = 0; i < G_N_ELEMENTS (topics); i++)
    if (!tk_report_is_part (report) || verdict != TK_VERDICT_INTACT)
      tk_report_foreach_fact (report, topics[i], tk_print_fact, NULL);
  if (tk_report_is_part (report) && verdict == TK_VERDICT_INTACT)
    tk_report_foreach_fact (report, TK_TOPIC_IDENTITY, tk_print_fact, "SHA-256");
}

void
tk_print_report (TkReport *report, TkForm form)
{
  g_autofree char *json = form == TK_FORM_JSON ? tk_report_to_json (report) : NULL;

  tk_terminal_begin_lines ();
  if (json)
    puts (json);
  else if (form != TK_FORM_QUIET || tk_report_get_verdict (report) != TK_VERDICT_INTACT)
    print_text (report, form);
  tk_terminal_end_lines ();
}
