/* Lists of digests, in the form that sha256sum has made familiar. */
#pragma once

#include "base/digest.h"

typedef struct {
  GPtrArray *paths; /* ends in NULL */
  GArray *digests;  /* of TkDigest */
  guint malformed;  /* lines, each of which has been complained of */
} TkSumList;

/* Joins @before, the name and @after. A name with a line end or a backslash in it is escaped, which
 * a backslash at the start of the line shows. */
char *tk_sum_list_line (const char *before, const char *path, const char *after);

TkSumList *tk_sum_list_new (void);

/* Adds the lines of the file at @path, or of the standard input for "-". */
gboolean tk_sum_list_read (TkSumList *list, const char *path, GError **error);

void tk_sum_list_free (TkSumList *list);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkSumList, tk_sum_list_free)
