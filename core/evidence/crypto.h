/* libcrypto's types for g_autoptr, and the small things that every use of it needs. */
#pragma once

#include "base/digest.h"
#include "base/input.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ts.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC (BIO, BIO_free_all)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (EVP_MD_CTX, EVP_MD_CTX_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (X509, X509_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (X509_STORE_CTX, X509_STORE_CTX_free)

/* NULL unless @text is base64 to the letter. */
guint8 *tk_base64_decode (const char *text, gsize *size);

/* What libcrypto last complained of, or @otherwise. Its queue of errors is emptied. */
char *tk_crypto_take_error (const char *otherwise);

/* In the form of RFC 2253. */
char *tk_crypto_name (const X509_NAME *name);

/* In seconds since 1970. @date may be NULL. */
gint64 tk_crypto_date (const ASN1_TIME *date, gint64 otherwise);

/* Shows each object in a file of PEM blocks, or the one in a DER file with an empty label. */
typedef void (*TkBlockFunction) (const char *label, const guint8 *der, long size, gpointer data);
gboolean tk_crypto_read_blocks (
    const char *path, TkBlockFunction take, gpointer data, GError **error);

/* Reads all of @input once more, for a form that names a file by its SHA-256. */
gboolean tk_input_sha256 (TkInput *input, TkHex *hex, GError **error);
