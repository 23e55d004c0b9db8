/* What a recording is of: its fields, and the recording before it. */
#pragma once

#include "base/digest.h"

#define TK_MAX_FIELDS 64
#define TK_MAX_NAME_LENGTH 64
#define TK_MAX_TEXT_SIZE 1024

typedef struct {
  TkDigest receipt;
  char recording[37]; /* its UUID; empty where only the receipt was given */
} TkLink;

/* It never changes, so threads may share it. */
typedef struct {
  GStrv names, values; /* as many of the one as of the other */
  gboolean has_link;
  TkLink link;
} TkContext;

/* Each of @pairs is "NAME=VALUE". Either argument may be NULL. */
TkContext *tk_context_new (char *const *pairs, const TkLink *link, GError **error);

/* Both take NULL. */
TkContext *tk_context_ref (TkContext *context);
void tk_context_unref (TkContext *context);

static inline gboolean
tk_context_has_fields (const TkContext *context)
{
  return context && *context->names;
}

/* A name is of ASCII letters, digits and "-_.". Its case does not count. */
gboolean tk_name_is_legal (const char *name);

/* Why @text can be no value, marker or reason, as the end of a sentence; or NULL where it can. */
const char *tk_text_find_fault (const char *text);

/* Accents count alike whether they are composed or not. */
gboolean tk_texts_are_equal (const char *a, const char *b);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkContext, tk_context_unref)
