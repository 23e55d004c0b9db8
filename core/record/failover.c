#include "record/failover.h"

struct _TkFailover {
  TkBackend *first;
  TkBackend *standby; /* or NULL */
  TkBackend *current; /* atomic */
  TkListener listener;
};

TkFailover *
tk_failover_new (const TkRecorderOptions *options, GError **error)
{
  g_autoptr (TkFailover) failover = g_new0 (TkFailover, 1);
  TkShape shape;

  if (!tk_shape_parse (&shape, options->tree, error) ||
      !(failover->first = tk_backend_new (&shape, &options->backend, error)))
    return NULL;
  if (options->backend.choice == TK_BACKEND_AUTO && failover->first->device >= 0 &&
      !(failover->standby = tk_backend_cpu_new (&shape, &options->backend, error)))
    return NULL;

  failover->current = failover->first;
  failover->listener = options->listener;
  return g_steal_pointer (&failover);
}

void
tk_failover_free (TkFailover *failover)
{
  if (!failover)
    return;
  tk_backend_free (failover->first);
  tk_backend_free (failover->standby);
  g_free (failover);
}

TkBackend *
tk_failover_backend (TkFailover *failover)
{
  return g_atomic_pointer_get (&failover->current);
}

gboolean
tk_failover_replaces (TkFailover *failover, TkBackend *backend)
{
  g_autoptr (GError) cause = NULL;

  if (!failover->standby || tk_backend_check (backend, &cause))
    return FALSE;
  if (g_atomic_pointer_compare_and_exchange (&failover->current, backend, failover->standby))
    tk_listener_tell (&failover->listener,
        (TkEvent){ .type = TK_EVENT_FAILOVER, .error = cause, .backend = failover->standby });
  return TRUE;
}

gboolean
tk_failover_hash (TkFailover *failover, TkMessage *messages, gsize count, GError **error)
{
  TkBackend *backend = tk_failover_backend (failover);

  if (tk_backend_hash (backend, messages, count, error))
    return TRUE;
  if (!tk_failover_replaces (failover, backend))
    return FALSE;
  g_clear_error (error);
  return tk_backend_hash (failover->standby, messages, count, error);
}
