/* OpenSSL 3 has deprecated its engines, but Debian 12 has no provider for PKCS #11. */
#define OPENSSL_SUPPRESS_DEPRECATED

#include "evidence/token.h"

#include <openssl/store.h>
#include <openssl/ui.h>
#ifndef OPENSSL_NO_ENGINE
#include <openssl/engine.h>
#endif

G_DEFINE_AUTOPTR_CLEANUP_FUNC (UI_METHOD, UI_destroy_method)

/* Its owner and the token's thread each hold a reference. */
struct _TkSigning {
  TkKey *key; /* until the token has answered */
  TkDomain domain;
  TkDigest receipt;
  _Atomic gboolean is_abandoned;

  GMutex lock;
  GCond answered;
  char *signature;
  GError *error;
};

static EVP_PKEY *
load_by_provider (const char *uri, const UI_METHOD *method, TkPassphrase *pin)
{
  OSSL_STORE_CTX *store = OSSL_STORE_open (uri, method, pin, NULL, NULL);
  EVP_PKEY *handle = NULL;

  if (store && OSSL_STORE_expect (store, OSSL_STORE_INFO_PKEY)) {
    OSSL_STORE_INFO *found = OSSL_STORE_load (store);

    handle = found ? OSSL_STORE_INFO_get1_PKEY (found) : NULL;
    OSSL_STORE_INFO_free (found);
  }
  if (store)
    OSSL_STORE_close (store);
  return handle;
}

/* The engine is never finished, since that would end the sessions of all its keys. Unless it is
 * quiet, it prints a URI that it cannot find, with the PIN in it. */
static EVP_PKEY *
load_by_engine (const char *uri, UI_METHOD *method, TkPassphrase *pin, const char **lack)
{
#ifndef OPENSSL_NO_ENGINE
  static GMutex lock;
  static ENGINE *engine;
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  if (!engine && (engine = ENGINE_by_id ("pkcs11")) &&
      !(ENGINE_ctrl_cmd_string (engine, "QUIET", NULL, TRUE) && ENGINE_init (engine)))
    g_clear_pointer (&engine, ENGINE_free);
  ERR_clear_error ();
  if (engine)
    return ENGINE_load_private_key (engine, uri, method, pin);
#endif
  *lack = "No provider of OpenSSL finds it, and the engine for PKCS #11 is not installed";
  return NULL;
}

static TkKey *
copy_public_half (EVP_PKEY *handle)
{
  guint8 *der = NULL;
  const int size = i2d_PUBKEY (handle, &der);
  g_autofree char *text = g_base64_encode (der, (gsize) MAX (size, 0));

  OPENSSL_free (der);
  return tk_key_from_base64 (text);
}

static void
signing_clear (gpointer data)
{
  TkSigning *signing = data;

  g_mutex_clear (&signing->lock);
  g_cond_clear (&signing->answered);
  g_free (signing->signature);
  g_clear_error (&signing->error);
}

/* A wrong signature would make the recording look tampered with, so each is checked. */
static void
call_token (gpointer data, gpointer unused)
{
  TkSigning *signing = data;
  g_autoptr (TkKey) key = signing->key;
  GError *error = NULL;
  char *signature =
      signing->is_abandoned ? NULL : tk_key_sign (key, signing->domain, &signing->receipt, &error);

  if (signature && !tk_key_verify (key, signing->domain, &signing->receipt, signature)) {
    g_clear_pointer (&signature, g_free);
    tk_fail (&error, TK_ERROR_INVALID, "The token has given a wrong signature");
  }
  g_clear_pointer (&key, tk_key_unref);

  g_mutex_lock (&signing->lock);
  signing->signature = signature;
  signing->error = error;
  g_cond_signal (&signing->answered);
  g_mutex_unlock (&signing->lock);
  g_atomic_rc_box_release_full (signing, signing_clear);
}

static char *
hide_pin (const char *uri)
{
  g_autoptr (GRegex) pin =
      g_regex_new ("pin-value=\\K.*", G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_DOTALL, 0, NULL);

  return g_regex_replace_literal (pin, uri, -1, 0, "...", 0, NULL);
}

TkKey *
tk_token_open (const char *uri, TkPassphrase *pin, GError **error)
{
  g_autoptr (UI_METHOD) method = UI_UTIL_wrap_read_pem_callback (tk_passphrase_give, FALSE);
  const char *lack = NULL;
  EVP_PKEY *handle = load_by_provider (uri, method, pin);

  /* A PIN that has failed is not tried twice, since few tries lock a token. */
  if (!handle && !pin->asked)
    handle = load_by_engine (uri, method, pin, &lack);

  g_autofree char *reason = tk_crypto_take_error ("no such key"), *shown = hide_pin (uri);
  TkKey *key = handle ? copy_public_half (handle) : NULL;
  if (key) {
    key->token = handle;
    key->calls = g_thread_pool_new (call_token, NULL, 1, FALSE, NULL);
    return key;
  }

  if (handle)
    lack = "It is not " TK_KINDS_OF_KEY ", or the token lacks its public half";
  else if (pin->asked && pin->size == 0)
    lack = "The token wants a PIN; name a passphrase file, or set TREEKECCAK_PASSPHRASE";
  tk_fail_to (error, TK_ERROR_INVALID, "sign with", shown, "%s%s",
      lack ? lack : "The token does not give it: ", lack ? "" : reason);
  EVP_PKEY_free (handle);
  return NULL;
}

TkSigning *
tk_signing_start (TkKey *key, TkDomain domain, const TkDigest *receipt)
{
  TkSigning *signing = g_atomic_rc_box_new0 (TkSigning);

  signing->key = tk_key_ref (key);
  signing->domain = domain;
  signing->receipt = *receipt;
  g_mutex_init (&signing->lock);
  g_cond_init (&signing->answered);
  g_thread_pool_push (key->calls, g_atomic_rc_box_acquire (signing), NULL);
  return signing;
}

gboolean
tk_signing_wait (TkSigning *signing, gint64 deadline)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&signing->lock);

  while (!signing->signature && !signing->error &&
      g_cond_wait_until (&signing->answered, &signing->lock, deadline))
    ;
  return signing->signature || signing->error;
}

const char *
tk_signing_get (TkSigning *signing, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&signing->lock);

  if (!signing->signature && tk_pass_on (error, signing->error))
    tk_fail (error, TK_ERROR_INVALID, "The token has not answered in time");
  return signing->signature;
}

void
tk_signing_free (TkSigning *signing)
{
  signing->is_abandoned = TRUE;
  g_atomic_rc_box_release_full (signing, signing_clear);
}
