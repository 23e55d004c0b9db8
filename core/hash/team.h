/* Hashes many messages of a file on the CPU and the GPU together.
 *
 * Reading bytes for the GPU takes a thread less time than hashing them, until the link is full. So
 * each thread takes batch after batch by itself, and some of them hand theirs to the GPU as soon as
 * CUDA has started. */
#pragma once

#include "hash/backend.h"

typedef struct _TkTeam TkTeam;

/* Whether @messages are in files, and so many that no thread would be left with much at the end. */
gboolean tk_team_can_share (const TkMessage *messages, gsize count, guint threads);

TkTeam *tk_team_new (const TkShape *shape, const TkBackendOptions *options);
void tk_team_free (TkTeam *team);

/* As tk_backend_hash(). The CPU does again what a GPU fails to. */
gboolean tk_team_hash (TkTeam *team, TkMessage *messages, gsize count, GError **error);
