/* Copies some of a recording so that it plays, with the proof that it belongs there. */
#pragma once

#include "manifest/sequel.h"

/* What a user asks to have cut out, or kept. */
typedef struct {
  TkPeriod period;
  int track; /* TK_ALL_TRACKS; or one that goes whole, whatever the period */
  const char *reason;
} TkWish;

typedef struct {
  const TkWish *wishes;
  gsize count;
  gboolean keeps; /* all else is cut, for the first one's reason */
  TkKey *key;     /* NULL for a plain excerpt, which keeps one period and needs no reason */
} TkEdit;

/* Adds the line for @edit to @proof, a copy of the manifest of @input that is free of faults, and
 * marks the segments there that it leaves out. */
gboolean tk_edit_declare (const TkEdit *edit, TkInput *input, TkSequel *proof, GError **error);

/* Writes the bytes of the segments that @manifest holds after that. */
gboolean tk_edit_copy_bytes (
    TkInput *input, const TkManifest *manifest, TkOutput *output, GError **error);

/* Sets the error for a reason why @edit cannot be made, and returns FALSE. */
#define tk_edit_refuse(error, edit, input, ...)                                         \
  tk_fail_to (error, TK_ERROR_INVALID, (edit)->keeps ? "make an excerpt of" : "redact", \
      (input)->path, __VA_ARGS__)

/* In cutting.c. The cuts that @edit comes to in whole segments, as an array of TkCut. With
 * @starts_anywhere, a player needs no entry in a file. */
GArray *tk_edit_find_cuts (const TkEdit *edit, const TkInput *input, const GArray *segments,
    gboolean starts_anywhere, GError **error);
