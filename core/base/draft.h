/* A file that appears whole or not at all: it is written under another name, and then renamed. */
#pragma once

#include "base/output.h"

typedef struct _TkDraft TkDraft;

/* Fails if there is a file at @path, unless it is to @replace that. */
TkDraft *tk_draft_new (const char *path, gboolean replace, GError **error);

TkOutput *tk_draft_output (TkDraft *draft);

/* Syncs it, and puts it in its place. */
gboolean tk_draft_commit (TkDraft *draft, GError **error);

/* Removes it unless it was committed. */
void tk_draft_free (TkDraft *draft);

/* Removes up to eight that are open, as a process ends. Safe in a signal handler. */
void tk_draft_remove_all (void);

/* All of that for bytes that are at hand. */
gboolean tk_draft_write (
    const char *path, gboolean replace, const void *data, gsize size, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkDraft, tk_draft_free)
