/* The parts of a set, as its manifest lists them. */
#pragma once

#include "manifest/records.h"

typedef struct {
  guint64 index;
  char *name;       /* of its file, from the folder of the set's manifest */
  gboolean rotated; /* a later part has taken that name */

  gboolean closed; /* the rest is known only then */
  guint64 size;
  TkDigest top;
  TkDigest receipt;
  gboolean vouched; /* a reader came to its close before it had passed the expected receipt */
} TkPart;

typedef struct _TkParts TkParts;

TkParts *tk_parts_new (void);
void tk_parts_free (TkParts *parts);

/* Fails for an index that is listed already. */
gboolean tk_parts_add (TkParts *parts, guint64 index, const char *name);

TkPart *tk_parts_find (const TkParts *parts, guint64 index);

/* Of TkPart, by index. */
GPtrArray *tk_parts_list (const TkParts *parts);

gboolean tk_parts_are_closed (const TkParts *parts);

/* Fills in all of @seal but its ending. */
gboolean tk_parts_sum_up (const TkParts *parts, TkSeal *seal, GError **error);
