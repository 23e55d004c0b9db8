/* What the files of rules share. Their interface is in parser.h. */
#pragma once

#include "manifest/chain.h"
#include "manifest/line.h"
#include "manifest/parser.h"

#include <inttypes.h>

typedef struct {
  TkDigest receipt;
  TkPoint point;
} TkRecentLine;

struct _TkRules {
  TkManifest *manifest;
  TkRemarks faults; /* kept apart, since they do not count in a manifest that is refused */
  TkTotals totals;
  gboolean has_line, has_header;
  GTree *displaced; /* from a segment's index to its position, where a lost line moved it */
  GTree *keys;      /* from a key to its position among the signatures */

  /* A ring of TK_MAX_LATENESS lines, where a token may have been late; else NULL. */
  TkRecentLine *recent;
  guint64 remembered;

  /* The line at hand. Its point is all zeros past a break in the chain. */
  const TkParsedLine *parsed;
  TkPoint point;
};

#define FAULT(rules, format, ...) \
  tk_remarks_add (                \
      &(rules)->faults, "line %" PRIu64 " " format, (rules)->parsed->number, ##__VA_ARGS__)

/* In rules-evidence.c. */
void tk_rules_take_signature (TkRules *rules, TkLine *line);
void tk_rules_take_endorsement (TkRules *rules, TkLine *line);
void tk_rules_take_timestamp (TkRules *rules, TkLine *line);

/* Once the line at hand has been taken, for a late signature over it. */
void tk_rules_remember_line (TkRules *rules);
