#include "manifest/chain.h"

#include "base/lines.h"
#include "evidence/token.h"

#include <unistd.h>

/* A recorder spends a quarter of its time on a token at most, and saves up no more than this, which
 * its queue rides out. The least wait is about that of a sync. */
#define MOST_BRIEF_WAIT (500 * G_TIME_SPAN_MILLISECOND)
#define LEAST_BRIEF_WAIT (20 * G_TIME_SPAN_MILLISECOND)
#define SHARE_OF_WAITING 4
#define LONG_WAIT (10 * G_TIME_SPAN_SECOND)

struct _TkChain {
  TkOutput *output;
  TkKey *key;
  TkShake *shake;

  guint64 lines;
  guint64 written;
  gboolean lacks_newline;
  TkDigest previous; /* the receipt of the very last line */
  TkDigest receipt;
  GString *latest; /* the line last added, and its signature */
  gboolean lacks_signature;
  GString *held; /* lines that wait to be written; or NULL */

  /* For a key in a token. */
  TkSigning *overdue; /* or NULL */
  TkDigest overdue_receipt;
  guint64 overdue_line;
  gint64 credit, credit_since; /* how long it may be waited for */
  gboolean has_warned;
  GError *warning;
};

TkChain *
tk_chain_new (TkOutput *output, TkKey *key)
{
  return TK_NEW (TkChain, output, key, tk_shake_new (), .latest = g_string_new (NULL),
      .credit = MOST_BRIEF_WAIT);
}

TkChain *
tk_chain_resume (TkOutput *output, guint64 size, const TkDigest *last_line)
{
  TkChain *chain = tk_chain_new (output, NULL);
  char last = 0;

  chain->written = size;
  chain->previous = *last_line;
  chain->lacks_newline = pread (output->fd, &last, 1, (off_t) size - 1) != 1 || last != '\n';
  return chain;
}

void
tk_chain_free (TkChain *chain)
{
  tk_shake_free (chain->shake);
  g_string_free (chain->latest, TRUE);
  g_clear_pointer (&chain->overdue, tk_signing_free);
  if (chain->held)
    g_string_free (chain->held, TRUE);
  g_clear_error (&chain->warning);
  g_free (chain);
}

/* Takes @fields, and adds their line to @text. */
static gboolean
link_line (TkChain *chain, json_t *fields, GString *text, GError **error)
{
  g_autoptr (json_t) line = fields;
  const gsize start = text->len;

  if ((chain->written + chain->lines > 0 &&
          json_object_set_new (
              line, "prev", json_string (tk_digest_hex (&chain->previous).text))) ||
      json_dump_callback (line, tk_json_append, text, JSON_COMPACT | JSON_ENSURE_ASCII))
    return tk_fail (error, TK_ERROR_MEMORY, "No memory is left for the manifest");
  if (text->len - start >= TK_MAX_LINE_SIZE)
    return tk_fail (error, TK_ERROR_INVALID, "A line would be past the limit of 1 MiB");

  tk_shake_update (chain->shake, text->str + start, text->len - start);
  g_string_append_c (text, '\n');
  chain->lines++;
  return tk_shake_finish (chain->shake, &chain->previous, error);
}

static gboolean
put (const TkChain *chain, guint64 offset, const GString *text, GError **error)
{
  return tk_output_write (chain->output, offset, text->str, text->len, error) &&
      tk_output_sync (chain->output, error);
}

static gboolean
store (TkChain *chain, GString *text, GError **error)
{
  const guint64 offset = chain->written;

  if (chain->lacks_newline)
    g_string_prepend_c (text, '\n');
  chain->lacks_newline = FALSE;
  chain->written += text->len;
  g_string_append_len (chain->latest, text->str, (gssize) text->len);
  if (chain->held)
    g_string_append_len (chain->held, text->str, (gssize) text->len);
  return !chain->output || chain->held || put (chain, offset, text, error);
}

const GString *
tk_chain_hold (TkChain *chain)
{
  return chain->held = g_string_new (NULL);
}

gboolean
tk_chain_release (TkChain *chain, GError **error)
{
  g_autoptr (GString) text = g_steal_pointer (&chain->held);

  return !text || put (chain, chain->written - text->len, text, error);
}

static gboolean
write_line (TkChain *chain, json_t *fields, GError **error)
{
  g_autoptr (GString) text = g_string_sized_new (512);

  return link_line (chain, fields, text, error) && store (chain, text, error);
}

/* @receipt is NULL for that of the line before. */
static json_t *
pack_signature (const char *type, const TkKey *key, const char *value, const char *receipt)
{
  return json_pack ("{ss ss ss ss ss*}", "type", type, "algorithm", key->algorithm->name, "key",
      key->base64, "value", value, "receipt", receipt);
}

static gboolean
write_signature (TkChain *chain, const char *value, const TkDigest *receipt, GError **error)
{
  return write_line (chain,
      tk_digest_equal (receipt, &chain->previous)
          ? pack_signature ("signature", chain->key, value, NULL)
          : pack_signature ("late_signature", chain->key, value, tk_digest_hex (receipt).text),
      error);
}

static gboolean
collect_overdue (TkChain *chain, GError **error)
{
  if (!chain->overdue || !tk_signing_wait (chain->overdue, 0))
    return TRUE;

  g_autoptr (TkSigning) signing = g_steal_pointer (&chain->overdue);
  const char *value = tk_signing_get (signing, NULL);
  return !value || chain->lines - chain->overdue_line >= TK_MAX_LATENESS ||
      write_signature (chain, value, &chain->overdue_receipt, error);
}

static gboolean
wait_briefly (TkChain *chain, TkSigning *signing)
{
  const gint64 start = g_get_monotonic_time ();

  chain->credit =
      MIN (chain->credit + (start - chain->credit_since) / SHARE_OF_WAITING, MOST_BRIEF_WAIT);
  const gboolean has_answered =
      tk_signing_wait (signing, start + MAX (chain->credit, LEAST_BRIEF_WAIT));
  chain->credit_since = g_get_monotonic_time ();
  chain->credit = MAX (chain->credit - (chain->credit_since - start), 0);
  return has_answered;
}

static gboolean
sign_in_token (TkChain *chain, TkWait wait, GError **error)
{
  chain->lacks_signature = TRUE;
  if (wait == TK_WAIT_NOT || (wait == TK_WAIT_BRIEFLY && chain->overdue))
    return TRUE;

  g_autoptr (TkSigning) signing =
      tk_signing_start (chain->key, TK_DOMAIN_RECORDING, &chain->receipt);
  const gboolean has_answered = wait >= TK_WAIT_LONG
      ? tk_signing_wait (signing, g_get_monotonic_time () + LONG_WAIT)
      : wait_briefly (chain, signing);
  g_autoptr (GError) failure = NULL;
  const char *value = tk_signing_get (signing, &failure);

  chain->lacks_signature = !value;
  if (value)
    return write_signature (chain, value, &chain->receipt, error);
  if (wait == TK_WAIT_OR_FAIL)
    return tk_pass_on (error, failure);

  if (wait != TK_WAIT_BRIEFLY || !chain->has_warned)
    chain->warning = g_steal_pointer (&failure);
  chain->has_warned = TRUE;
  if (wait != TK_WAIT_BRIEFLY)
    return collect_overdue (chain, error);
  if (!has_answered) {
    chain->overdue = g_steal_pointer (&signing);
    chain->overdue_receipt = chain->receipt;
    chain->overdue_line = chain->lines;
  }
  return TRUE;
}

gboolean
tk_chain_add (TkChain *chain, json_t *fields, TkWait wait, GError **error)
{
  g_autoptr (json_t) line = fields;

  g_clear_error (&chain->warning);
  if (!collect_overdue (chain, error))
    return FALSE;
  g_string_truncate (chain->latest, 0);
  if (!write_line (chain, g_steal_pointer (&line), error))
    return FALSE;
  chain->receipt = chain->previous;
  if (!chain->key)
    return TRUE;
  if (chain->key->token)
    return sign_in_token (chain, wait, error);

  g_autofree char *value = tk_key_sign (chain->key, TK_DOMAIN_RECORDING, &chain->receipt, error);
  return value && write_signature (chain, value, &chain->receipt, error);
}

static char *
sign_or_fail (TkKey *key, TkDomain domain, const TkDigest *receipt, GError **error)
{
  if (!key->token)
    return tk_key_sign (key, domain, receipt, error);

  g_autoptr (TkSigning) signing = tk_signing_start (key, domain, receipt);
  tk_signing_wait (signing, g_get_monotonic_time () + LONG_WAIT);
  return g_strdup (tk_signing_get (signing, error));
}

gboolean
tk_chain_add_notice (TkChain *chain, json_t *fields, TkKey *key, TkDomain domain, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autofree char *value = link_line (chain, fields, text, error)
      ? sign_or_fail (key, domain, &chain->previous, error)
      : NULL;

  return value &&
      link_line (chain, pack_signature ("endorsement", key, value, NULL), text, error) &&
      store (chain, text, error);
}

gboolean
tk_chain_add_signature (TkChain *chain, TkKey *key, GError **error)
{
  g_autofree char *value = sign_or_fail (key, TK_DOMAIN_RECORDING, &chain->previous, error);

  return value && write_line (chain, pack_signature ("signature", key, value, NULL), error);
}

guint64
tk_chain_count_lines (const TkChain *chain)
{
  return chain->lines;
}

const TkDigest *
tk_chain_receipt (const TkChain *chain)
{
  return &chain->receipt;
}

const char *
tk_chain_latest (const TkChain *chain)
{
  return chain->lacks_signature ? NULL : chain->latest->str;
}

const GError *
tk_chain_warning (const TkChain *chain)
{
  return chain->warning;
}
