#include "headline.h"

const TkHeadlineLook tk_headline_looks[TK_HEADLINES] = {
  [TK_HEADLINE_INTACT] = { "intact", "", "intact", TK_COLOR_GREEN },
  [TK_HEADLINE_UNVOUCHED] = { "intact", " (not vouched for)", "unvouched", TK_COLOR_CYAN },
  [TK_HEADLINE_INCOMPLETE] = { "incomplete", "", "incomplete", TK_COLOR_YELLOW },
  [TK_HEADLINE_UNREADABLE] = { "unreadable", "", "unreadable", TK_COLOR_YELLOW },
  [TK_HEADLINE_UNTRUSTED] = { "untrusted", "", "untrusted", TK_COLOR_RED },
  [TK_HEADLINE_MODIFIED] = { "modified", "", "modified", TK_COLOR_RED },
};

static void
heed_remedy (const char *label, const char *sentence, const char *remedy, gpointer data)
{
  TkHeadline *headline = data;

  if (g_strcmp0 (remedy, "trust") == 0)
    *headline = TK_HEADLINE_UNVOUCHED;
  else if (g_strcmp0 (remedy, "signer") == 0)
    *headline = TK_HEADLINE_UNTRUSTED;
}

TkHeadline
tk_headline_of (TkReport *report)
{
  static const TkHeadline plain[] = {
    [TK_VERDICT_INTACT] = TK_HEADLINE_INTACT,
    [TK_VERDICT_MODIFIED] = TK_HEADLINE_MODIFIED,
    [TK_VERDICT_UNREADABLE] = TK_HEADLINE_UNREADABLE,
    [TK_VERDICT_INCOMPLETE] = TK_HEADLINE_INCOMPLETE,
  };
  TkHeadline headline = plain[tk_report_get_verdict (report)];

  tk_report_foreach_fact (report, TK_TOPIC_MEANING, heed_remedy, &headline);
  return headline;
}
