#include "progress.h"

#include "terminal.h"

#define FIRST_WAIT (500 * G_TIME_SPAN_MILLISECOND)
#define INTERVAL (200 * G_TIME_SPAN_MILLISECOND)

/* How much of the rate each interval makes, so that it follows a change within seconds. */
#define NEWS 0.1

static void
draw (guint64 done, guint64 total, double rate)
{
  g_autoptr (GString) line = g_string_new (NULL);
  const gboolean knows_end = done < total;

  if (knows_end)
    g_string_printf (line, "%d%%  %.2f of %.2f GB", (int) (100.0 * (double) done / (double) total),
        (double) done / 1e9, (double) total / 1e9);
  else
    g_string_printf (line, "%.2f GB", (double) done / 1e9);
  g_string_append_printf (line, "  %.0f MB/s", rate / 1e6);

  if (knows_end && rate > 0 && (double) (total - done) / rate < G_MAXINT) {
    const int left = 1 + (int) ((double) (total - done) / rate);

    g_string_append_printf (line, "  %d:%02d:%02d left", left / 3600, left / 60 % 60, left % 60);
  }
  tk_terminal_set_status (line->str);
}

static gpointer
follow (gpointer data)
{
  const TkProgress *progress = data;
  gint64 then = g_get_monotonic_time ();
  guint64 done = 0;
  double rate = 0;

  if (g_async_queue_timeout_pop (progress->stop, FIRST_WAIT))
    return NULL;

  do {
    const gint64 now = g_get_monotonic_time ();
    const guint64 more = progress->meter.done - done;
    const double latest = (double) more * G_USEC_PER_SEC / (double) (now - then);

    rate += (latest - rate) * (done == 0 ? 1 : NEWS);
    done += more;
    then = now;
    draw (done, progress->total, rate);
  } while (!g_async_queue_timeout_pop (progress->stop, INTERVAL));
  tk_terminal_erase_status ();
  return NULL;
}

static void
take_progress (GObject *processor, guint64 done, guint64 total, TkProgress *progress)
{
  progress->meter.done = done;
  progress->total = total;
}

TkProgress *
tk_progress_start (gboolean is_wanted, gpointer processor, guint64 total)
{
  TkProgress *progress = TK_NEW (TkProgress, .total = total, .stop = g_async_queue_new ());

  if (is_wanted && tk_terminal_has_status ())
    progress->thread = g_thread_try_new ("progress", follow, progress, NULL);
  if (progress->thread && processor)
    g_signal_connect (processor, "progress", G_CALLBACK (take_progress), progress);
  return progress;
}

void
tk_progress_stop (TkProgress *progress)
{
  g_async_queue_push (progress->stop, progress);
  if (progress->thread)
    g_thread_join (progress->thread);
  g_async_queue_unref (progress->stop);
  g_free (progress);
}
