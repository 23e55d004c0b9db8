/* A list of sentences that a hostile file cannot make long. All zeros is an empty one. */
#pragma once

#include <glib.h>

#define TK_MAX_REMARKS 20

typedef struct {
  char *sentences[TK_MAX_REMARKS + 1]; /* ends in NULL */
  guint64 total;                       /* with those that were not kept */
} TkRemarks;

void tk_remarks_add (TkRemarks *remarks, const char *format, ...) G_GNUC_PRINTF (2, 3);
void tk_remarks_extend (TkRemarks *remarks, const TkRemarks *more);
void tk_remarks_clear (TkRemarks *remarks);
