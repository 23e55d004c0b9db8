/* Streams with chosen times go through a recorder, and its manifest is searched for gaps. */
#include "manifest/reader.h"
#include "record/recorder.h"
#include "report/report.h"
#include "verify/gaps.h"

#include <glib/gstdio.h>

#define MS G_TIME_SPAN_MILLISECOND
#define STEP (40 * MS)

typedef enum {
  FILE_BYTES,
  FRAMES,
  SAMPLES,
} Kind;

typedef struct {
  Kind kind;
  char *path;
  TkRecorder *recorder;
  guint64 offset;
} Take;

static void
ignore (const TkEvent *event, gpointer unused)
{
  g_assert_cmpint (event->type, !=, TK_EVENT_ERROR);
}

static Take
begin (Kind kind)
{
  Take take = { kind };

  g_close (g_file_open_tmp ("treekeccak-XXXXXX.tkm", &take.path, NULL), NULL);
  take.recorder = tk_recorder_new (&(TkRecorderOptions){ .manifest = take.path,
                                       .backend = { TK_BACKEND_CPU },
                                       .segment_duration = 2000 * MS,
                                       .segment_size = TK_DEFAULT_SEGMENT_SIZE,
                                       .listener = { ignore } },
      NULL);
  tk_recorder_set_covers (take.recorder, kind == FILE_BYTES ? TK_COVERS_FILE : TK_COVERS_FRAMES);
  return take;
}

static void
give (Take *take, gint64 start)
{
  static const guint8 bytes[40];
  const TkSource source = tk_source_memory (bytes, sizeof bytes);
  const TkPeriod time = { start, start + STEP };
  const gboolean is_pcm = take->kind == SAMPLES;

  if (take->kind == FILE_BYTES)
    g_assert_true (tk_recorder_write (
        take->recorder, &(TkWrite){ take->offset, bytes, sizeof bytes, TK_ROLE_MEDIA, time }));
  else
    g_assert_true (tk_recorder_write_frames (take->recorder,
        &(TkFrames){ is_pcm ? "audio/raw U8 1000 1" : "opaque test", &source, 1, time, TRUE,
            .sample_size = is_pcm ? 1 : 0, .sample_rate = is_pcm ? 1000 : 0 }));
  take->offset += sizeof bytes;
}

static void
give_span (Take *take, gint64 from_ms, gint64 to_ms)
{
  for (gint64 time = from_ms * MS; time < to_ms * MS; time += STEP)
    give (take, time);
}

/* Ends @take. @expected has a line for each gap. */
static void
assert_gaps (Take *take, const char *expected)
{
  g_autoptr (TkResult) result = tk_result_new (NULL, NULL);
  g_autoptr (GString) found = g_string_new (NULL);

  g_assert_true (tk_recorder_finish (take->recorder, FALSE));
  result->manifest = tk_manifest_load (take->path, NULL);
  g_assert_cmpuint (result->manifest->faults.total + result->manifest->notes.total, ==, 0);
  tk_find_gaps (result);
  for (guint i = 0; i < result->spans[TK_SPANS_GAPS]->len; i++) {
    g_autofree char *words = tk_word_span (tk_span_at (result->spans[TK_SPANS_GAPS], i));

    g_string_append_printf (found, "%s\n", words);
  }
  g_assert_cmpstr (found->str, ==, expected);

  tk_recorder_free (take->recorder);
  g_unlink (take->path);
  g_free (take->path);
}

static void
test_jitter_is_no_gap (gconstpointer kind)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  Take take = begin (GPOINTER_TO_INT (kind));

  for (gint64 time = 0; time < 30000 * MS; time += time == 9960 * MS ? 2040 * MS : STEP)
    give (&take, time + g_rand_int_range (random, 0, 36) * MS);
  assert_gaps (&take, "0:10.0 to 0:12.0 of track 0: the source delivered nothing\n");
}

static void
test_one_dropped_frame_is_a_gap (gconstpointer kind)
{
  Take take = begin (GPOINTER_TO_INT (kind));

  give_span (&take, 0, 1040);
  give_span (&take, 1080, 3000);
  assert_gaps (&take, "0:01.0 to 0:01.1 of track 0: the source delivered nothing\n");
}

static void
test_frames_that_catch_up_leave_no_gap (void)
{
  Take take = begin (FRAMES);

  give_span (&take, 0, 1000);
  for (gint64 i = 0; i < 3; i++)
    give (&take, (1110 + i) * MS);
  give_span (&take, 1120, 3000);
  assert_gaps (&take, "");
}

static void
test_file_has_gaps_within_and_between_segments (void)
{
  Take take = begin (FILE_BYTES);

  give_span (&take, 5000, 6000);
  give_span (&take, 7200, 8000);
  give_span (&take, 68000, 69000);
  give_span (&take, 69800, 70000);
  assert_gaps (&take,
      "0:06.0 to 0:07.2: the source delivered nothing\n"
      "0:08.0 to 1:08.0: the source delivered nothing\n");
}

static void
test_another_track_fills_the_gap_of_a_file (void)
{
  Take take = begin (FILE_BYTES);

  give_span (&take, 0, 400);
  give_span (&take, 3000, 3200);
  give_span (&take, 0, 3200);
  assert_gaps (&take, "");
}

static void
test_pause_is_listed (gconstpointer kind)
{
  Take take = begin (GPOINTER_TO_INT (kind));

  tk_recorder_note_pause (take.recorder, 0, 9000 * MS);
  give_span (&take, 0, 1000);
  tk_recorder_note_pause (take.recorder, 1100 * MS, 65000 * MS);
  give_span (&take, 1000, 5000);
  tk_recorder_note_pause (take.recorder, TK_NO_TIME, 500 * MS);
  give_span (&take, 5000, 6000);
  assert_gaps (&take,
      "at 0:01.1 the recording was paused for 1:05.0\n"
      "at 0:05.0 the recording was paused for 0:00.5\n");
}

int
main (int argc, char **argv)
{
  gconstpointer file = GINT_TO_POINTER (FILE_BYTES), frames = GINT_TO_POINTER (FRAMES),
                samples = GINT_TO_POINTER (SAMPLES);

  g_test_init (&argc, &argv, NULL);
  g_test_add_data_func ("/gaps/frames/jitter", frames, test_jitter_is_no_gap);
  g_test_add_data_func ("/gaps/samples/jitter", samples, test_jitter_is_no_gap);
  g_test_add_data_func ("/gaps/frames/one-dropped", frames, test_one_dropped_frame_is_a_gap);
  g_test_add_data_func ("/gaps/samples/one-dropped", samples, test_one_dropped_frame_is_a_gap);
  g_test_add_func ("/gaps/frames/catch-up", test_frames_that_catch_up_leave_no_gap);
  g_test_add_func ("/gaps/file/within-and-between", test_file_has_gaps_within_and_between_segments);
  g_test_add_func ("/gaps/file/another-track", test_another_track_fills_the_gap_of_a_file);
  g_test_add_data_func ("/gaps/file/pause", file, test_pause_is_listed);
  g_test_add_data_func ("/gaps/frames/pause", frames, test_pause_is_listed);
  return g_test_run ();
}
