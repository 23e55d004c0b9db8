/**
 * TkProcessor:
 *
 * What a #TkVerifier and a #TkSealer share: the hardware to hash with, and progress. Where the
 * settings of either cannot be used, g_initable_init() fails, and so does every call.
 */
#include "api/private.h"
#include "hash/workers.h"

#define PROGRESS_INTERVAL (100 * G_TIME_SPAN_MILLISECOND)
#define MEMBER(name) G_STRUCT_OFFSET (TkProcessor, backend.name)

static guint progress_signal;

static gboolean
check_settings (GInitable *processor, GCancellable *cancellable, GError **error)
{
  return tk_pass_on (error, TK_PROCESSOR (processor)->failure);
}

static void
initable_init (GInitableIface *initable)
{
  initable->init = check_settings;
}

G_DEFINE_ABSTRACT_TYPE_WITH_CODE (TkProcessor, tk_processor, G_TYPE_OBJECT,
    G_IMPLEMENT_INTERFACE (G_TYPE_INITABLE, initable_init))

GType
tk_backend_choice_get_type (void)
{
  static const GEnumValue values[] = { { TK_BACKEND_AUTO, "TK_BACKEND_AUTO", "auto" },
    { TK_BACKEND_CUDA, "TK_BACKEND_CUDA", "cuda" }, { TK_BACKEND_CPU, "TK_BACKEND_CPU", "cpu" },
    { 0 } };
  static GType type;

  if (g_once_init_enter (&type))
    g_once_init_leave (&type, g_enum_register_static ("TkBackendChoice", values));
  return type;
}

static void
tk_processor_finalize (GObject *object)
{
  g_async_queue_unref (TK_PROCESSOR (object)->idle);
  g_clear_error (&TK_PROCESSOR (object)->failure);
  G_OBJECT_CLASS (tk_processor_parent_class)->finalize (object);
}

static void
tk_processor_class_init (TkProcessorClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->set_property = tk_property_set;
  object_class->get_property = tk_property_get;
  object_class->finalize = tk_processor_finalize;
  g_object_class_install_property (object_class, MEMBER (choice),
      g_param_spec_enum ("backend", NULL, "What does the hashing", tk_backend_choice_get_type (),
          TK_BACKEND_AUTO, TK_SETTING));
  g_object_class_install_property (object_class, MEMBER (device),
      g_param_spec_uint ("device", NULL, "The number of the GPU", 0, G_MAXINT, 0, TK_SETTING));
  g_object_class_install_property (object_class, MEMBER (threads),
      g_param_spec_uint ("threads", NULL,
          "The most CPU threads for a call, or 0 for one for each core", 0, TK_MAX_THREADS, 0,
          TK_SETTING));

  /**
   * TkProcessor::progress:
   * @processor: the verifier or sealer
   * @done: the bytes that a call has read so far
   * @total: about how many it will read, or 0 where there is no telling
   *
   * Comes on the thread that made the call, up to ten times a second, and last with @done equal to
   * @total.
   */
  progress_signal = g_signal_new ("progress", TK_TYPE_PROCESSOR, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
      NULL, G_TYPE_NONE, 2, G_TYPE_UINT64, G_TYPE_UINT64);
}

static void
tk_processor_init (TkProcessor *self)
{
  self->idle = g_async_queue_new_full ((GDestroyNotify) tk_backend_free);
}

void
tk_install_key (GObjectClass *klass, guint offset)
{
  g_object_class_install_property (klass, offset + (guint) G_STRUCT_OFFSET (TkKeySource, key),
      g_param_spec_string ("key", NULL,
          "The path of a private key to sign with, or the pkcs11: URI of one in a token", NULL,
          TK_SETTING));
  g_object_class_install_property (klass,
      offset + (guint) G_STRUCT_OFFSET (TkKeySource, passphrase_file),
      g_param_spec_string ("passphrase-file", NULL,
          "A file whose first line decrypts the key, or is the PIN of its token", NULL,
          TK_SETTING));
}

gboolean
tk_close_period (TkPeriod *period, GError **error)
{
  *period = (TkPeriod){ MAX (period->start, 0), period->end < 0 ? G_MAXINT64 : period->end };
  return period->start < period->end ||
      tk_fail (error, TK_ERROR_INVALID, "The span of time must end after it starts");
}

static void
tell_progress (TkMeter *meter)
{
  TkCall *call = (TkCall *) meter;

  if (g_thread_self () != call->thread || g_get_monotonic_time () < call->next_progress)
    return;
  if (call->paths && g_signal_has_handler_pending (call->processor, progress_signal, 0, FALSE)) {
    call->total = tk_audit_measure (call->paths);
    g_clear_pointer (&call->paths, g_strfreev);
  }
  g_signal_emit (call->processor, progress_signal, 0, (guint64) meter->done, call->total);
  call->next_progress = g_get_monotonic_time () + PROGRESS_INTERVAL;
}

gboolean
tk_call_begin (TkCall *call, gpointer processor, GCancellable *cancellable, GError **error)
{
  *call = (TkCall){ { 0, cancellable, tell_progress }, processor,
    g_async_queue_try_pop (TK_PROCESSOR (processor)->idle), g_thread_self (),
    g_get_monotonic_time () + PROGRESS_INTERVAL };
  return check_settings (processor, NULL, error) &&
      !g_cancellable_set_error_if_cancelled (cancellable, error);
}

void
tk_call_clear (TkCall *call)
{
  if (call->backend)
    g_async_queue_push (call->processor->idle, call->backend);
  g_strfreev (call->paths);
}

TkReport *
tk_call_finish (TkCall *call, TkResult *result, GError *failure, GError **error)
{
  if (g_cancellable_set_error_if_cancelled (call->meter.cancellable, error)) {
    g_clear_pointer (&result, tk_result_free);
    g_clear_error (&failure);
  } else if (failure) {
    g_propagate_error (error, failure);
  } else {
    g_signal_emit (call->processor, progress_signal, 0, (guint64) call->meter.done,
        (guint64) call->meter.done);
  }
  return result ? tk_report_new (result) : NULL;
}
