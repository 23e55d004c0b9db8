/* Private keys in PEM files.
 *
 * A passphrase is the first line of @passphrase_file. Where that is NULL, it is taken from the file
 * that TREEKECCAK_PASSPHRASE_FILE names, or else from TREEKECCAK_PASSPHRASE. It is never asked for.
 */
#pragma once

#include "evidence/key.h"

TkKey *tk_key_load (const char *path, const char *passphrase_file, GError **error);

/* Makes a key, and writes both halves or neither. Nothing is overwritten. The private half is
 * encrypted if there is a passphrase, and @encrypted says so. */
TkKey *tk_key_create (const char *algorithm, const char *private_path, const char *public_path,
    const char *passphrase_file, gboolean *encrypted, GError **error);
