/* Turns the lines of a manifest into JSON and receipts, and checks signatures. That is most of the
 * work of reading one, so it is done a batch at a time, on several threads. */
#pragma once

#include "base/input.h"
#include "base/json.h"
#include "manifest/manifest.h"

typedef struct {
  guint64 number;
  json_t *object;   /* NULL where the line does not parse */
  TkDigest receipt; /* where it does */
  gboolean is_valid_signature;

  /* What no crash leaves behind, as the end of a sentence that starts with the line; or NULL. */
  const char *fault;
  gboolean too_long;

  /* Signs of reformatting, in a line that is no JSON object. */
  gboolean names_format;
  gboolean ends_list_item;
} TkParsedLine;

typedef struct _TkParser TkParser;

/* @input stays the caller's. Without one, the text comes from tk_parser_feed(), and must stay valid
 * until tk_parser_next() has returned NULL. */
TkParser *tk_parser_new (TkInput *input, guint threads);
void tk_parser_feed (TkParser *parser, const char *text, gsize size);

/* The next line that is not blank, valid until the next call. NULL at the end or on an error. */
const TkParsedLine *tk_parser_next (TkParser *parser, GError **error);

void tk_parser_free (TkParser *parser);

/* The first line of @input that is not blank, or NULL unless that is a JSON object. */
json_t *tk_parse_first_line (TkInput *input);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkParser, tk_parser_free)

/* In rules.c. The rules that the lines of a whole manifest must keep in version 1. The chain is the
 * same in every version, and is followed in reader.c. */
typedef struct _TkRules TkRules;

/* Fills in @manifest, which stays the caller's. */
TkRules *tk_rules_new (TkManifest *manifest);
void tk_rules_free (TkRules *rules);

/* @is_chained: the chain is whole from the first line to this one. */
void tk_rules_take_line (TkRules *rules, const TkParsedLine *parsed, gboolean is_chained);

/* Checks the seal, and adds all that was wrong to the manifest's faults. */
gboolean tk_rules_finish (TkRules *rules, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkRules, tk_rules_free)
