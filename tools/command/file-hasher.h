/* Hashes named files, each as one tree. Many small ones go to the back end together. */
#pragma once

#include "base/input.h"
#include "hash/backend.h"

/* Gets either a digest or an error, for each file in the order in which they were added. */
typedef void (*TkFileHashed) (
    const char *path, const TkDigest *digest, const GError *error, gpointer data);

typedef struct _TkFileHasher TkFileHasher;

TkFileHasher *tk_file_hasher_new (
    TkBackend *backend, TkMeter *meter, TkFileHashed hashed, gpointer data);

/* "-" is the standard input. */
void tk_file_hasher_add (TkFileHasher *hasher, const char *path);

/* Hashes what is still waiting, and frees @hasher. */
void tk_file_hasher_finish (TkFileHasher *hasher);
