/* What the files share that hold the rules for each type of line. */
#pragma once

#include "manifest/fields.h"
#include "manifest/rules.h"
#include "manifest/tracks.h"

#include <inttypes.h>

struct _TkRules {
  TkManifest *manifest;
  const TkEvidence *evidence;
  TkRemarks faults; /* kept apart, since they do not count in a manifest that is refused */
  guint64 lines;
  const TkParsedLine *line; /* at hand */
  TkEvidence speaking;      /* what may speak for it */
  TkVoucher voucher;        /* and what does */
  gboolean has_header;
  TkTracks *tracks; /* where frames are covered */
  guint64 size;     /* of the segments together */

  /* Where a segment is in the list, for those that a lost line has moved from their index. */
  GHashTable *displaced;
};

#define TK_FAULT(rules, format, ...) \
  tk_remarks_add (                   \
      &(rules)->faults, "line %" PRIu64 " " format, (rules)->line->number, ##__VA_ARGS__)

static inline gboolean
tk_rules_well_typed (TkRules *rules, const TkFields *fields)
{
  if (fields->bad)
    TK_FAULT (rules, "has no valid \"%s\"", fields->bad);
  return !fields->bad;
}

/* In segment-lines.c. */
void tk_rules_take_segment (TkRules *rules, TkFields *fields);
void tk_rules_take_rewrite (TkRules *rules, TkFields *fields);
void tk_rules_take_excerpt (TkRules *rules, TkFields *fields);

/* In attestations.c. */
void tk_rules_take_signature (TkRules *rules, TkFields *fields);
void tk_rules_take_timestamp (TkRules *rules, TkFields *fields);
