/* A receiver's reading of records, and the followers behind it and behind the check of a container.
 *
 * Each line of the input is a record, unless it starts with a digit. It is then a frame: that digit
 * picks its track and kind, the next byte moves the time, and the rest is its content. */
#include "target.h"
#include "verify/checker.h"
#include "verify/live/watcher.h"

#include <string.h>
#include <unistd.h>

static GStrv lines;

static gboolean
give_frame (const char *line, gint64 *time, const TkFrameTaker *taker)
{
  static const char *const formats[] = { "opaque a", "video/raw GRAY8 1x1", "audio/raw U8 1000 1" };
  const guint kind = (guint) (line[0] - '0') % 3;
  const TkSource source = tk_source_memory (line + 2, strlen (line + 2));

  *time = MAX (*time + (gint64) (line[1] - 'a') * 10000, 0);
  return taker->take (&(TkFrames){ formats[kind], &source, 1,
                          line[1] == '-' ? TK_NO_PERIOD : (TkPeriod){ *time, *time }, TRUE,
                          kind == 1, kind == 2, 1000, .traits = &(TkTraits){ { 0 } },
                          .track = (guint) (line[0] - '0') / 3, .hidden = line[1] == 'z' },
      taker->data);
}

static gboolean
is_frame (const char *line)
{
  return g_ascii_isdigit (line[0]) && strlen (line) > 2;
}

static void
check_verdict (const TkWatchVerdict *verdict, gpointer unused)
{
  const TkFrameCounts *frames = &verdict->frames;

  g_assert_true (verdict->verdict != TK_VERDICT_INTACT ||
      (verdict->segment &&
          frames->missing + frames->altered + frames->added + frames->unlisted == 0));
}

static void
check_fault (const char *sentence, gpointer unused)
{
  g_assert_cmpstr (sentence, !=, "");
}

static void
check_summary (const TkWatchSummary *summary, gpointer unused)
{
  g_assert_true (summary->verdict != TK_VERDICT_INTACT ||
      (summary->sealed && summary->intact_segments == summary->segments));
}

static gboolean
watch_frame (const TkFrames *frames, gpointer watcher)
{
  return tk_watcher_take_frames (watcher, frames, MAX (frames->time.start, 0), NULL);
}

static void
watch (void)
{
  g_autoptr (TkWatcher) watcher =
      tk_watcher_new (&(TkWatchOptions){ NULL, NULL, { TK_BACKEND_CPU, 0, 1 }, 500000,
                          check_verdict, check_fault, check_summary },
          NULL);
  gboolean ok = TRUE;
  gint64 time = 0;

  for (char **line = lines; *line && ok; line++)
    ok = is_frame (*line) ? give_frame (*line, &time, &(TkFrameTaker){ watch_frame, watcher })
                          : tk_watcher_take_records (watcher, *line, strlen (*line), time, NULL) &&
            tk_watcher_take_records (watcher, "\n", 1, time, NULL);
  if (ok)
    tk_watcher_finish (watcher, NULL);
}

static TkDemuxed
demux (const TkDemuxJob *job, GError **error)
{
  gint64 time = 0;

  for (char **line = lines; *line; line++)
    g_assert_true (!is_frame (*line) || give_frame (*line, &time, &job->taker));
  job->account->structure =
      TK_NEW (TkStructure, g_ptr_array_new (), FALSE, g_array_new (FALSE, FALSE, sizeof (TkDoubt)));
  return TK_DEMUXED_ALL;
}

/* A broken chain stops no check, so the frames may stay among the lines. */
static void
check (const guint8 *data, gsize size)
{
  const int fd = target_open (data, size);
  g_autofree char *path = g_strdup_printf ("/proc/self/fd/%d", fd);
  g_autoptr (TkBackend) backend = NULL;
  const TkChecker checker = { { { TK_BACKEND_CPU, 0, 1 }, .demux = demux }, &backend };
  g_autoptr (TkResult) result = tk_checker_check (&checker, path, path);

  g_assert_cmpuint (result->intact_segments, <=, result->checked_segments);
  g_assert_true (
      result->verdict != TK_VERDICT_INTACT || !tk_result_first (result, TK_SPANS_DAMAGED));
  close (fd);
}

int
LLVMFuzzerTestOneInput (const guint8 *data, gsize size)
{
  g_autofree char *text = g_strndup (size > 0 ? (const char *) data : "", size);

  lines = g_strsplit (text, "\n", -1);
  watch ();
  check (data, size);
  g_strfreev (lines);
  return 0;
}
