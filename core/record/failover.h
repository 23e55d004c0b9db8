/* A recorder's back end. Where that is a GPU chosen by TK_BACKEND_AUTO, the CPU stands by to take
 * its place. Both live as long as this does. */
#pragma once

#include "record/recorder.h"

typedef struct _TkFailover TkFailover;

TkFailover *tk_failover_new (const TkRecorderOptions *options, GError **error);
void tk_failover_free (TkFailover *failover);

/* The one at work. Any thread may call this and the next. */
TkBackend *tk_failover_backend (TkFailover *failover);

/* Whether @backend has failed and the CPU carries on for it. The first to find that sends
 * TK_EVENT_FAILOVER. */
gboolean tk_failover_replaces (TkFailover *failover, TkBackend *backend);

/* As tk_backend_hash(), for messages in host memory, which can be hashed again. */
gboolean tk_failover_hash (TkFailover *failover, TkMessage *messages, gsize count, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkFailover, tk_failover_free)
