/* What the files that put a result into sentences share. */
#pragma once

#include "base/words.h"
#include "report/report.h"

#include <inttypes.h>

/* Lines shown under one label. The JSON form has them all. */
#define TK_MAX_FACTS 20

typedef struct {
  const TkResult *result;
  const TkManifest *manifest;
  const TkWeighing *weighing;
  TkFactFunc tell;
  gpointer data;
} TkTeller;

/* A user's text goes last in a sentence, so that it cannot pose as anything that follows it. */
void tk_advise (const TkTeller *teller, const char *remedy, const char *label, const char *format,
    ...) G_GNUC_PRINTF (4, 5);

#define say(teller, ...) tk_advise (teller, NULL, __VA_ARGS__)

/* Whether lines of the manifest, and so its header, are vouched for. */
static inline gboolean
vouches_for_lines (const TkResult *result, TkEvidenceKind kind)
{
  return result->weighing->vouched[kind] != TK_VOUCHED_NOT_ASKED &&
      result->weighing->reach[kind].line > 0;
}

static inline gboolean
is_latest (const TkResult *result, TkEvidenceKind kind)
{
  return result->weighing->reach[kind].claims == result->manifest->end.claims &&
      result->weighing->reach[kind].line > 0;
}

static inline gboolean
proves_anything (const TkResult *result)
{
  return result->verdict == TK_VERDICT_INTACT || result->verdict == TK_VERDICT_INCOMPLETE;
}

/* In evidence-facts.c. */
void tk_tell_evidence (const TkTeller *teller);
void tk_tell_proved (const TkTeller *teller);

/* In context-facts.c. */
void tk_tell_context (const TkTeller *teller);
void tk_tell_notices (const TkTeller *teller);
