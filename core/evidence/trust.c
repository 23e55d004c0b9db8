#include "evidence/key.h"

#include "base/names.h"
#include "evidence/crypto.h"

struct _TkTrust {
  GArray *keys; /* of TkTrusted */
};

typedef struct {
  TkTrust *trust;
  const char *path;
  const char *lack; /* why nothing was added, if that is so */
} Reading;

static void
clear_trusted (gpointer trusted)
{
  tk_key_unref (((TkTrusted *) trusted)->key);
  g_free (((TkTrusted *) trusted)->name);
}

void
tk_trust_free (TkTrust *trust)
{
  if (!trust)
    return;
  g_array_unref (trust->keys);
  g_free (trust);
}

static void
take_block (const char *label, const guint8 *der, long size, gpointer data)
{
  Reading *reading = data;
  const guint8 *as_certificate = der, *as_key = der;
  g_autoptr (X509) certificate = d2i_X509 (NULL, &as_certificate, size);
  EVP_PKEY *pair = certificate ? X509_get_pubkey (certificate) : d2i_PUBKEY (NULL, &as_key, size);

  if (pair)
    reading->lack = "Its key is not " TK_KINDS_OF_KEY;
  else if (strstr (label, "PRIVATE KEY"))
    reading->lack = "It is a private key; give its public half";

  TkTrusted trusted = { tk_key_adopt (pair), NULL, G_MININT64, G_MAXINT64 };
  if (!trusted.key)
    return;

  if (certificate) {
    trusted.name = tk_crypto_name (X509_get_subject_name (certificate));
    trusted.valid_from = tk_crypto_date (X509_get0_notBefore (certificate), G_MININT64);
    trusted.valid_until = tk_crypto_date (X509_get0_notAfter (certificate), G_MAXINT64);
  } else {
    trusted.name = g_filename_display_name (reading->path);
  }
  g_array_append_val (reading->trust->keys, trusted);
}

/* Other files may lie among the keys, but one that cannot be read might be a key. */
static gboolean
read_folder (Reading *reading, const char *folder, GError **error)
{
  g_autoptr (GDir) entries = g_dir_open (folder, 0, error);
  g_autofree char *prefix = g_build_filename (folder, "/", NULL);
  g_autoptr (GPtrArray) paths = tk_folder_list_flat (prefix);

  if (!entries)
    return FALSE;
  for (guint i = 0; i < paths->len; i++) {
    reading->path = paths->pdata[i];
    if (g_file_test (reading->path, G_FILE_TEST_IS_REGULAR) &&
        !tk_crypto_read_blocks (reading->path, take_block, reading, error))
      return FALSE;
  }
  reading->path = folder;
  reading->lack = "No file in it holds a public key or certificate for " TK_KINDS_OF_KEY;
  return TRUE;
}

static gboolean
add (TkTrust *trust, const char *path, GError **error)
{
  Reading reading = { trust, path, "It holds no public key or certificate" };
  const guint before = trust->keys->len;

  if (g_file_test (path, G_FILE_TEST_IS_DIR)
          ? !read_folder (&reading, path, error)
          : !tk_crypto_read_blocks (path, take_block, &reading, error))
    return FALSE;
  return trust->keys->len > before ||
      tk_fail_to (error, TK_ERROR_INVALID, "trust", path, "%s", reading.lack);
}

TkTrust *
tk_trust_load (const char *const *paths, GError **error)
{
  g_autoptr (TkTrust) trust = g_new0 (TkTrust, 1);

  trust->keys = g_array_new (FALSE, FALSE, sizeof (TkTrusted));
  g_array_set_clear_func (trust->keys, clear_trusted);
  for (; *paths; paths++)
    if (!add (trust, *paths, error))
      return NULL;
  return g_steal_pointer (&trust);
}

static gboolean
is_valid_at (const TkTrusted *trusted, gint64 when)
{
  return trusted->valid_from <= when && when <= trusted->valid_until;
}

/* Only a doubt about @other lets a later one take its place. */
static gboolean
is_better (const TkTrusted *trusted, const TkTrusted *other, gint64 when)
{
  if (is_valid_at (other, when) && other->valid_until >= g_get_real_time () / G_USEC_PER_SEC)
    return FALSE;
  return is_valid_at (trusted, when) != is_valid_at (other, when)
      ? is_valid_at (trusted, when)
      : trusted->valid_until > other->valid_until;
}

const TkTrusted *
tk_trust_find_at (const TkTrust *trust, const TkKey *key, gint64 when)
{
  const TkTrusted *best = NULL;

  for (guint i = 0; trust && i < trust->keys->len; i++) {
    const TkTrusted *each = &g_array_index (trust->keys, TkTrusted, i);

    if (EVP_PKEY_eq (each->key->pair, key->pair) == 1 && (!best || is_better (each, best, when)))
      best = each;
  }
  return best;
}

const char *
tk_trust_find (const TkTrust *trust, const TkKey *key)
{
  const TkTrusted *trusted = tk_trust_find_at (trust, key, g_get_real_time () / G_USEC_PER_SEC);

  return trusted ? trusted->name : NULL;
}
