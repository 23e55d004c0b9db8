/* A manifest travels further than its recording, so it holds only commitments to fields and
 * markers. Their values and salts are in a file of their own, which a copy can do without. */
#pragma once

#include "base/input.h"
#include "base/remarks.h"
#include "context/clock.h"
#include "context/context.h"

#define TK_MAX_MARKERS 100000

typedef struct {
  char *name; /* of a field; NULL for a marker */
  char *text; /* NULL where it is withheld */
  guint8 salt[16];
  TkDigest commitment;
} TkValue;

typedef struct {
  TkValue value;
  gint64 time; /* in the stream */
  TkReading clock;
  guint64 line; /* of the manifest, as a reader has counted */
} TkMarker;

/* Gives @value a fresh salt, and its commitment. */
gboolean tk_value_commit (TkValue *value, GError **error);
void tk_value_clear (TkValue *value);

/* Adds the line of the file of values for @value, which has its text. */
void tk_value_append_line (const TkValue *value, const char *recording, GString *lines);

/* Gives their text and salt to those of @wanted, an array of pointers to TkValue, that @input has
 * the right ones for. A line of this @recording that fits none goes to @misfits, and any other line
 * that is of no use to @notes. */
gboolean tk_values_read (TkInput *input, const char *recording, const GPtrArray *wanted,
    TkRemarks *misfits, TkRemarks *notes, GError **error);
