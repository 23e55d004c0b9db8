#include "sevestre.h"

#include "base/error.h"

#include <openssl/crypto.h>

#define MAGIC "TKPAPER1"
#define MAGIC_SIZE (sizeof MAGIC - 1)

/* The top node is keyed before all else, so the tree below it can be the plain one. The last lane
 * of its length sets it apart from every state of the cipher, and the cipher's key is there so that
 * a wrong one fails the tag too. */
static gboolean
run (TkSevestre *engine, const TkEnvelopeKeys *keys, const guint8 *head, TkSevestreJob job,
    TkSponge800 *top, GError **error)
{
  const guint32 length[TK_SEVESTRE_RATE] = { (guint32) job.size, (guint32) (job.size >> 32),
    [TK_SEVESTRE_RATE - 1] = 1 };

  if (CRYPTO_memcmp (keys->cipher, keys->mac, sizeof keys->mac) == 0)
    return tk_fail (error, TK_ERROR_INVALID, "The cipher's key and the MAC's are the same");

  job.work.mode = 2;
  memcpy (job.work.key, keys->cipher, sizeof job.work.key);
  memcpy (job.work.nonce, head + MAGIC_SIZE, sizeof job.work.nonce);
  job.top = top;
  tk_sponge800_absorb (top, keys->mac, TK_SEVESTRE_RATE);
  tk_sponge800_absorb (top, job.work.nonce, TK_SEVESTRE_RATE);
  tk_sponge800_absorb (top, length, TK_SEVESTRE_RATE);
  tk_sponge800_absorb (top, keys->cipher, TK_SEVESTRE_RATE);
  return tk_sevestre_run (engine, &job, error);
}

gboolean
tk_envelope_seal (TkSevestre *engine, const TkEnvelopeKeys *keys,
    const guint32 nonce[TK_SEVESTRE_RATE], const guint8 *plain, guint64 size, guint8 *envelope,
    GError **error)
{
  guint8 *body = envelope + TK_ENVELOPE_HEAD_SIZE;
  TkSponge800 top = { { 0 } };

  memcpy (envelope, MAGIC, MAGIC_SIZE);
  memcpy (envelope + MAGIC_SIZE, nonce, TK_SEVESTRE_DIGEST_SIZE);
  if (!run (engine, keys, envelope,
          (TkSevestreJob){ { .cipher = TK_SEVESTRE_ENCRYPT }, plain, body, size }, &top, error))
    return FALSE;
  memcpy (body + size, top.lanes, TK_SEVESTRE_DIGEST_SIZE);
  return TRUE;
}

gboolean
tk_envelope_open (TkSevestre *engine, const TkEnvelopeKeys *keys, const guint8 *envelope,
    guint64 size, guint8 *plain, GError **error)
{
  TkSponge800 top = { { 0 } };

  if (size < TK_ENVELOPE_OVERHEAD || memcmp (envelope, MAGIC, MAGIC_SIZE) != 0)
    return tk_fail (error, TK_ERROR_INVALID, "It is not what \"encrypt\" writes");

  const guint8 *body = envelope + TK_ENVELOPE_HEAD_SIZE;
  const guint64 body_size = size - TK_ENVELOPE_OVERHEAD;
  const gboolean ran = run (engine, keys, envelope,
      (TkSevestreJob){ { .cipher = TK_SEVESTRE_DECRYPT }, body, plain, body_size }, &top, error);

  if (ran && CRYPTO_memcmp (top.lanes, body + body_size, TK_SEVESTRE_DIGEST_SIZE) == 0)
    return TRUE;
  OPENSSL_cleanse (plain, body_size);
  if (ran)
    g_set_error (error, TK_ENVELOPE_FORGED, 0,
        "Its tag is wrong: it has been changed, or the key is another");
  return FALSE;
}
