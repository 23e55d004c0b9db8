/* Turns the lines of a manifest into JSON and receipts, and checks signatures. That is most of the
 * work of reading one, so it is done a batch at a time, on several threads. */
#pragma once

#include "evidence/key.h"
#include "manifest/json.h"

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

/* @fd stays the caller's. */
TkParser *tk_parser_new (int fd, guint threads);

/* The next line that is not blank, valid until the next call. NULL at the end, or with an error. */
const TkParsedLine *tk_parser_next (TkParser *parser, GError **error);

/* The bytes read from the file so far. */
guint64 tk_parser_consumed (const TkParser *parser);

void tk_parser_free (TkParser *parser);

/* One line, which is trimmed and not blank. @last_key is as for tk_signature_is_valid(). */
gboolean tk_parse_line (TkParsedLine *line, const char *text, gsize size, TkShake *shake,
    TkKey **last_key, GError **error);

/* The first line of @fd that is not blank, or NULL unless that is a JSON object. */
json_t *tk_parse_first_line (int fd);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkParser, tk_parser_free)
