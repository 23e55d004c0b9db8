/* The parts of a set, as its manifest lists them. */
#pragma once

#include "manifest/records.h"

typedef struct {
  guint64 index;
  char *name;      /* of its file, from the folder of the set's manifest */
                   /* The numbers of lines, or 0. */
  guint64 rotated; /* where a later part takes that name */

  guint64 closed; /* which gives the rest */
  guint64 size;
  TkDigest top;
  TkDigest receipt;

} TkPart;

typedef struct _TkParts TkParts;

TkParts *tk_parts_new (void);
void tk_parts_free (TkParts *parts);

/* Fails for an index that is listed already. */
gboolean tk_parts_add (TkParts *parts, guint64 index, const char *name, guint64 line);

/* Forgets the rotations that lines after @line tell of. */
void tk_parts_doubt_rotation (TkParts *parts, guint64 line);

guint tk_parts_count (const TkParts *parts);
TkPart *tk_parts_find (const TkParts *parts, guint64 index);

/* Of TkPart, by index. */
GPtrArray *tk_parts_list (const TkParts *parts);

gboolean tk_parts_are_closed (const TkParts *parts);

/* Fills in all of @seal but its ending. */
gboolean tk_parts_sum_up (const TkParts *parts, TkSeal *seal, GError **error);
