/* The rules for signatures, endorsements and timestamps. Whom they are by is weighed later. */
#include "manifest/rules.h"

void
tk_rules_remember_line (TkRules *rules)
{
  if (!rules->manifest->has_token)
    return;
  if (!rules->recent)
    rules->recent = g_new0 (TkRecentLine, TK_MAX_LATENESS);
  rules->recent[rules->remembered++ % TK_MAX_LATENESS] = (TkRecentLine){ rules->parsed->receipt,
    rules->point.line > 0 ? rules->manifest->end : rules->point };
}

/* The point that a signature vouches for, or NULL where it is late and over no recent line. */
static const TkPoint *
find_signed_point (const TkRules *rules, const TkLine *line)
{
  if (line->type == TK_LINE_SIGNATURE || rules->point.line == 0)
    return &rules->point;
  for (guint64 i = 0; i < MIN (rules->remembered, TK_MAX_LATENESS); i++)
    if (tk_digest_equal (&rules->recent[i].receipt, &line->receipt))
      return &rules->recent[i].point;
  return NULL;
}

static gboolean
is_known (TkRules *rules, const TkLine *line)
{
  if (!tk_algorithm_find (line->algorithm))
    tk_remarks_add (&rules->manifest->notes,
        "line %" PRIu64 " is a signature of the unknown algorithm \"%.64s\", and was not checked",
        rules->parsed->number, line->algorithm);
  return tk_algorithm_find (line->algorithm) != NULL;
}

void
tk_rules_take_signature (TkRules *rules, TkLine *line)
{
  GArray *signatures = rules->manifest->signatures;
  const TkPoint *point = find_signed_point (rules, line);
  gpointer position;

  if (!is_known (rules, line))
    return;
  if (!rules->parsed->is_valid_signature || !point) {
    FAULT (rules, "is a wrong signature");
  } else if (!g_tree_lookup_extended (rules->keys, line->key, NULL, &position)) {
    const TkAttestation first = { g_strdup (line->key), *point, rules->parsed->number };

    g_tree_insert (rules->keys, first.text, GUINT_TO_POINTER (signatures->len));
    g_array_append_val (signatures, first);
  } else {
    TkAttestation *last = &g_array_index (signatures, TkAttestation, GPOINTER_TO_UINT (position));

    if (point->line > last->point.line)
      *last = (TkAttestation){ last->text, *point, rules->parsed->number };
  }
}

void
tk_rules_take_endorsement (TkRules *rules, TkLine *line)
{
  const GArray *notices = rules->manifest->notices;
  TkNotice *notice = notices->len > 0 ? &g_array_index (notices, TkNotice, notices->len - 1) : NULL;

  if (!is_known (rules, line))
    return;

  g_autoptr (TkKey) key = tk_key_from_base64 (line->key);
  if (!notice || !tk_digest_equal (&notice->receipt, &line->receipt))
    FAULT (rules, "is an endorsement of no notice");
  else if (!key || !g_str_equal (line->algorithm, key->algorithm->name) ||
      !tk_key_verify (key, notice->domain, &notice->receipt, line->value))
    FAULT (rules, "is a wrong endorsement");
  else if (rules->point.line > 0)
    notice->key = g_strdup (line->key);
}

void
tk_rules_take_timestamp (TkRules *rules, TkLine *line)
{
  const TkStamped stamped = { line->receipt, line->type == TK_LINE_FULL_TIMESTAMP };
  g_autoptr (TkStamp) stamp =
      stamped.is_of_all || tk_digest_equal (&line->receipt, &rules->manifest->receipt)
      ? tk_stamp_read (line->token, &stamped, NULL)
      : NULL;

  if (stamp)
    g_array_append_vals (rules->manifest->timestamps,
        &(TkAttestation){ g_strdup (line->token), rules->point, rules->parsed->number, stamped },
        1);
  else
    FAULT (rules, "is not a timestamp of the lines before it");
}
