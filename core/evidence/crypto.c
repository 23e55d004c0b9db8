#include "evidence/crypto.h"

#include "base/lines.h"

#include <time.h>

/* A revocation list of this size has about half a million entries. */
#define MAX_FILE_SIZE ((guint64) 32 << 20)
#define CHUNK_SIZE ((gsize) 256 * 1024)

/* GLib skips what is not base64, so only text that encodes back to itself is taken. */
guint8 *
tk_base64_decode (const char *text, gsize *size)
{
  g_autofree guint8 *bytes = g_base64_decode (text, size);
  g_autofree char *again = g_base64_encode (bytes, *size);

  return g_str_equal (text, again) ? g_steal_pointer (&bytes) : NULL;
}

char *
tk_crypto_take_error (const char *otherwise)
{
  const char *detail = NULL;
  const unsigned long code = ERR_peek_error_data (&detail, NULL);
  const char *reason = ERR_SYSTEM_ERROR (code) ? g_strerror (ERR_GET_REASON (code))
      : code                                   ? ERR_reason_error_string (code)
                                               : NULL;
  char *text = reason && detail && *detail && !ERR_SYSTEM_ERROR (code)
      ? g_strdup_printf ("%s (%s)", reason, detail)
      : g_strdup (reason ? reason : otherwise);

  ERR_clear_error ();
  return text;
}

char *
tk_crypto_name (const X509_NAME *name)
{
  g_autoptr (BIO) text = BIO_new (BIO_s_mem ());
  char *bytes = NULL;

  X509_NAME_print_ex (text, name, 0, XN_FLAG_RFC2253 & ~(unsigned long) ASN1_STRFLGS_ESC_MSB);

  const long size = BIO_get_mem_data (text, &bytes);
  return size > 0 ? g_strndup (bytes, (gsize) size) : g_strdup ("a certificate without a name");
}

gint64
tk_crypto_date (const ASN1_TIME *date, gint64 otherwise)
{
  struct tm fields;

  return date && ASN1_TIME_to_tm (date, &fields) == 1 ? timegm (&fields) : otherwise;
}

/* Mail programs add them, and OpenSSL allows one only after a header such as Proc-Type. */
static BIO *
drop_empty_lines (const char *text, gsize length)
{
  BIO *tidy = BIO_new (BIO_s_mem ());
  gboolean keeps_next = FALSE;

  for (gsize at = 0, size; tidy && at < length; at += size) {
    const char *end = memchr (text + at, '\n', length - at);
    gsize blanks = 0;

    size = end ? (gsize) (end - text) + 1 - at : length - at;
    while (blanks < size && g_ascii_isspace (text[at + blanks]))
      blanks++;
    if (blanks < size || keeps_next)
      BIO_write (tidy, text + at, (int) size);
    keeps_next = memchr (text + at, ':', size) != NULL;
  }
  if (tidy)
    BIO_set_mem_eof_return (tidy, 0);
  return tidy;
}

gboolean
tk_crypto_read_blocks (const char *path, TkBlockFunction take, gpointer data, GError **error)
{
  g_autoptr (GBytes) content = tk_read_small_file (path, MAX_FILE_SIZE, error);
  gsize length;

  if (!content)
    return FALSE;

  const guint8 *bytes = g_bytes_get_data (content, &length);
  const char *utf16 = tk_text_find_utf16 (bytes, length);
  g_autofree char *converted = utf16
      ? g_convert ((const char *) bytes, (gssize) length, "UTF-8", utf16, NULL, NULL, NULL)
      : NULL;
  g_autoptr (BIO) text = converted ? drop_empty_lines (converted, strlen (converted))
                                   : drop_empty_lines ((const char *) bytes, length);
  gboolean is_pem = FALSE;
  char *label, *header;
  guint8 *der;
  long size;

  for (; text && PEM_read_bio (text, &label, &header, &der, &size) == 1; is_pem = TRUE) {
    take (label, der, size, data);
    ERR_clear_error ();
    OPENSSL_free (label);
    OPENSSL_free (header);
    OPENSSL_clear_free (der, (gsize) size);
  }
  const gboolean is_damaged = ERR_GET_REASON (ERR_peek_last_error ()) != PEM_R_NO_START_LINE;
  if (is_damaged)
    tk_fail_to (error, TK_ERROR_INVALID, "read", path, "It has a damaged PEM block");
  else if (!is_pem)
    take ("", bytes, (long) length, data);
  ERR_clear_error ();
  return !is_damaged;
}

gboolean
tk_input_sha256 (TkInput *input, TkHex *hex, GError **error)
{
  g_autoptr (EVP_MD_CTX) context = EVP_MD_CTX_new ();
  g_autofree guint8 *chunk = g_malloc (CHUNK_SIZE);
  gboolean ok = context && EVP_DigestInit (context, EVP_sha256 ());
  TkDigest digest;

  if (!input->can_seek)
    return tk_fail_to (error, TK_ERROR_READ, "find the SHA-256 of", input->path,
        "This takes a stream that can seek");
  for (guint64 at = 0; ok && at < input->size; at += CHUNK_SIZE) {
    const gsize size = MIN (CHUNK_SIZE, input->size - at);

    if (!tk_input_read (input, at, size, chunk, error))
      return FALSE;
    ok = EVP_DigestUpdate (context, chunk, size);
  }
  if (!ok || !EVP_DigestFinal (context, digest.bytes, NULL))
    return tk_fail (error, TK_ERROR_MEMORY, "OpenSSL cannot compute SHA-256");
  *hex = tk_digest_hex (&digest);
  return TRUE;
}
