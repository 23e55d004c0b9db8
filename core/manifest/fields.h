/* Typed access to the fields of one line. A getter that finds its field missing or ill-typed
 * returns a harmless value and remembers the name, so a line is read straight through and judged
 * once. */
#pragma once

#include "manifest/json.h"
#include "manifest/records.h"

typedef struct {
  const json_t *object;
  const char *bad; /* the first such field, or NULL */
} TkFields;

gboolean tk_fields_have (const TkFields *fields, const char *name);
void tk_fields_reject (TkFields *fields, const char *name);

guint64 tk_fields_integer (TkFields *fields, const char *name);
guint64 tk_fields_integer_in (TkFields *fields, const char *name, const json_t *item);
const char *tk_fields_string (TkFields *fields, const char *name);
TkDigest tk_fields_digest (TkFields *fields, const char *name);

/* A string that is a UUID, and one that is a time in RFC 3339 form. */
const char *tk_fields_uuid (TkFields *fields, const char *name);
const char *tk_fields_date (TkFields *fields, const char *name);

/* It is only a hint, so a bad one is none. */
guint64 tk_fields_anchor (const TkFields *fields);

/* A whole line. The roster is the caller's, and NULL after a bad field. */
TkSegment tk_fields_segment (TkFields *fields, gboolean of_frames);

/* A whole line, whose field @unit has the count. */
TkSeal tk_fields_seal (TkFields *fields, const char *unit);

/* A new array of TkRange. */
GArray *tk_fields_ranges (TkFields *fields, const char *name);
