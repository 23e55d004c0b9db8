#include "evidence/key.h"

#include "base/names.h"
#include "evidence/crypto.h"

struct _TkTrust {
  GPtrArray *keys;
  GPtrArray *names;
};

typedef struct {
  TkTrust *trust;
  const char *path;
  const char *lack; /* why nothing was added, if that is so */
} Reading;

void
tk_trust_free (TkTrust *trust)
{
  if (!trust)
    return;
  g_ptr_array_unref (trust->keys);
  g_ptr_array_unref (trust->names);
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
    reading->lack = "Its key is neither Ed25519 nor ECDSA P-256";
  else if (strstr (label, "PRIVATE KEY"))
    reading->lack = "It is a private key; give its public half";

  TkKey *key = tk_key_adopt (pair);
  if (key) {
    g_ptr_array_add (reading->trust->keys, key);
    g_ptr_array_add (reading->trust->names,
        certificate ? tk_crypto_subject (certificate) : g_filename_display_name (reading->path));
  }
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
  reading->lack = "No file in it holds a public key or certificate for Ed25519 or ECDSA P-256";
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

  trust->keys = g_ptr_array_new_with_free_func ((GDestroyNotify) tk_key_unref);
  trust->names = g_ptr_array_new_with_free_func (g_free);
  for (; *paths; paths++)
    if (!add (trust, *paths, error))
      return NULL;
  return g_steal_pointer (&trust);
}

const char *
tk_trust_find (const TkTrust *trust, const TkKey *key)
{
  for (guint i = 0; trust && i < trust->keys->len; i++)
    if (EVP_PKEY_eq (((TkKey *) trust->keys->pdata[i])->pair, key->pair) == 1)
      return trust->names->pdata[i];
  return NULL;
}
