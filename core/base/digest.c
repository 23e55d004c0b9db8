#include "base/digest.h"

#include <errno.h>
#include <openssl/evp.h>
#include <sys/random.h>
#include <unistd.h>

struct _TkShake {
  EVP_MD *algorithm;
  EVP_MD_CTX *context;
  gboolean working;
};

TkHex
tk_digest_hex (const TkDigest *digest)
{
  static const char digits[] = "0123456789abcdef";
  TkHex hex = { { 0 } };

  for (gsize i = 0; i < TK_DIGEST_SIZE; i++) {
    hex.text[2 * i] = digits[digest->bytes[i] >> 4];
    hex.text[2 * i + 1] = digits[digest->bytes[i] & 15];
  }
  return hex;
}

/* A table, since a branch on digit or letter is a guess that fails half the time. */
static int
lower_hex_value (char digit)
{
  /* clang-format off */
  static const guint8 one_more[256] = {
    ['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
    ['a'] = 11, 12, 13, 14, 15, 16,
  };
  /* clang-format on */

  return one_more[(guchar) digit] - 1;
}

gboolean
tk_digest_from_hex (TkDigest *digest, const char *text, gsize length)
{
  if (length != 2 * sizeof digest->bytes)
    return FALSE;

  for (gsize i = 0; i < TK_DIGEST_SIZE; i++) {
    const int high = lower_hex_value (text[2 * i]);
    const int low = lower_hex_value (text[2 * i + 1]);

    if (high < 0 || low < 0)
      return FALSE;
    digest->bytes[i] = (guint8) (high << 4 | low);
  }
  return TRUE;
}

/* Web pages and mail add no-break and zero-width spaces, and Notepad adds a byte-order mark. */
static const char *
skip_blanks (const char *text)
{
  for (;; text = g_utf8_next_char (text)) {
    const gunichar character = g_utf8_get_char_validated (text, -1);

    if (!g_unichar_validate (character) ||
        !(g_unichar_isspace (character) || g_unichar_type (character) == G_UNICODE_FORMAT))
      return text;
  }
}

gboolean
tk_digest_from_typed (TkDigest *digest, const char *text)
{
  g_autofree char *lower = g_ascii_strdown (skip_blanks (text), -1);
  const gsize length = strspn (lower, "0123456789abcdef");

  return !*skip_blanks (lower + length) && tk_digest_from_hex (digest, lower, length);
}

gboolean
tk_digest_equal (const TkDigest *a, const TkDigest *b)
{
  return memcmp (a->bytes, b->bytes, TK_DIGEST_SIZE) == 0;
}

static void
shake_restart (TkShake *shake)
{
  shake->working = shake->algorithm && shake->context &&
      EVP_DigestInit_ex (shake->context, shake->algorithm, NULL);
}

TkShake *
tk_shake_new (void)
{
  TkShake *shake = g_new0 (TkShake, 1);

  shake->algorithm = EVP_MD_fetch (NULL, "SHAKE256", NULL);
  shake->context = EVP_MD_CTX_new ();
  shake_restart (shake);
  return shake;
}

void
tk_shake_update (TkShake *shake, const void *data, gsize size)
{
  shake->working = shake->working && EVP_DigestUpdate (shake->context, data, size);
}

void
tk_shake_update_le64 (TkShake *shake, guint64 value)
{
  const guint64 little = GUINT64_TO_LE (value);

  tk_shake_update (shake, &little, sizeof little);
}

gboolean
tk_shake_finish (TkShake *shake, TkDigest *digest, GError **error)
{
  const gboolean ok =
      shake->working && EVP_DigestFinalXOF (shake->context, digest->bytes, TK_DIGEST_SIZE);

  if (!ok)
    tk_fail (error, TK_ERROR_INVALID,
        "OpenSSL cannot compute SHAKE256; check the providers in its configuration");
  shake_restart (shake);
  return ok;
}

void
tk_shake_free (TkShake *shake)
{
  if (!shake)
    return;
  EVP_MD_CTX_free (shake->context);
  EVP_MD_free (shake->algorithm);
  g_free (shake);
}

gboolean
tk_random_fill (void *bytes, gsize size, GError **error)
{
  return TEMP_FAILURE_RETRY (getrandom (bytes, size, 0)) == (gssize) size ||
      tk_fail (error, TK_ERROR_READ, "Cannot get random bytes: %s", g_strerror (errno));
}
