/* The passphrase of a key, or the PIN of a token. It is never asked for. */
#pragma once

#include "evidence/crypto.h"

typedef struct {
  char text[PEM_BUFSIZE]; /* ends in a NUL, and may hold more of them */
  gsize size;             /* 0 where none was given */
  gboolean asked;         /* libcrypto has wanted it */
} TkPassphrase;

/* It is the first line of @path. Where that is NULL, it is taken from the file that
 * TREEKECCAK_PASSPHRASE_FILE names, or else from TREEKECCAK_PASSPHRASE. */
gboolean tk_passphrase_find (TkPassphrase *passphrase, const char *path, GError **error);
void tk_passphrase_clear (TkPassphrase *passphrase);

/* Why @passphrase cannot be what its owner typed, or NULL. */
const char *tk_passphrase_find_untyped (const TkPassphrase *passphrase);

/* A pem_password_cb, whose @data is a TkPassphrase. */
int tk_passphrase_give (char *buffer, int size, int writing, void *data);

/* Opens a file unbuffered, so that no copy of a secret is left in freed memory. */
FILE *tk_secret_open (const char *path);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (TkPassphrase, tk_passphrase_clear)
