/* The parts of the command sum. */
#pragma once

#include "base/input.h"
#include "hash/backend.h"

/* In sum-list.c. Lists of digests, in the form that sha256sum has made familiar. */
typedef struct {
  GPtrArray *paths;
  GArray *digests; /* of TkDigest */
  guint malformed; /* lines, each of which has been complained of */
} TkSumList;

/* Joins @before, the name and @after. A name with a line end or a backslash in it is escaped, which
 * a backslash at the start of the line shows. */
char *tk_sum_list_line (const char *before, const char *path, const char *after);

/* Adds the lines of the file at @path, or of the standard input for "-". */
gboolean tk_sum_list_read (TkSumList *list, const char *typed, GError **error);

/* Gets either a digest or an error, for each file in turn. */
typedef void (*TkFileHashed) (
    const char *path, const TkDigest *digest, const GError *error, gpointer data);

/* In file-hasher.c. Hashes each file as one tree, and many small ones together. "-" is stdin. */
void tk_hash_paths (
    char *const *paths, TkBackend *backend, TkMeter *meter, TkFileHashed hashed, gpointer data);
