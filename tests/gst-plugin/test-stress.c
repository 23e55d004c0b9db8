/* treekeccaksink under state changes, flushes and queries from other threads while data flows, and
 * over many recordings. The sanitizers are half of these tests: see tests/races.sh. */
#include "rig.h"

#include "base/names.h"
#include "manifest/reader.h"
#include "record/set.h"

#define ROUNDS 40
#define RECORDERS 4
#define CYCLES 1000
#define PATIENCE_US (60 * G_TIME_SPAN_SECOND)

/* Segments that are large enough for the pool, clusters that the muxer patches, and frames. */
static const struct {
  const char *source;
  const char *properties;
  gboolean with_location;
} streams[] = {
  { "audiotestsrc wave=silence samplesperbuffer=100000", "segment-size=700000", TRUE },
  { "videotestsrc pattern=ball ! video/x-raw,format=I420,width=64,height=48,framerate=2/1 "
    "! matroskamux",
      "segment-size=6000 durable=false", TRUE },
  { "videotestsrc pattern=ball ! video/x-raw,format=GRAY8,width=638,height=480",
      "segment-duration=60000000", FALSE },
};

typedef struct {
  Rig *rig;
  GstElement *pipeline;
  GstPad *pad;

  /* Relaxed, since ThreadSanitizer would take any other order for the sink's own. */
  int segments, seals, errors, done;
} Stress;

static int
peek (const int *counter)
{
  return __atomic_load_n (counter, __ATOMIC_RELAXED);
}

static GstBusSyncReply
count_message (GstBus *bus, GstMessage *message, gpointer data)
{
  Stress *stress = data;

  if (gst_message_has_name (message, "treekeccak-segment"))
    __atomic_fetch_add (&stress->segments, 1, __ATOMIC_RELAXED);
  else if (gst_message_has_name (message, "treekeccak-seal"))
    __atomic_fetch_add (&stress->seals, 1, __ATOMIC_RELAXED);
  else if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    __atomic_fetch_add (&stress->errors, 1, __ATOMIC_RELAXED);
  gst_message_unref (message);
  return GST_BUS_DROP;
}

static void
wait_for (const int *counter, int least)
{
  const gint64 deadline = g_get_monotonic_time () + PATIENCE_US;

  while (peek (counter) < least && g_get_monotonic_time () < deadline)
    g_usleep (200);
  fail_unless (peek (counter) >= least);
}

/* As an application's user interface would, in any state. */
static gpointer
watch (gpointer data)
{
  Stress *stress = data;

  while (!peek (&stress->done)) {
    g_autoptr (GstQuery) seeking = gst_query_new_seeking (GST_FORMAT_BYTES);
    g_autoptr (GstStructure) stats = NULL;
    g_autofree char *top = NULL, *receipt = NULL;

    g_object_get (stress->rig->sink, "stats", &stats, "top", &top, "receipt", &receipt, NULL);
    g_object_set (stress->rig->sink, "threads", 3, NULL);
    gst_pad_query (stress->pad, seeking);
    g_usleep (300);
  }
  return NULL;
}

typedef enum {
  END_BY_READY,
  END_BY_NULL_FROM_A_PAUSE,
  END_BY_EOS,
  END_BY_FLUSH,
  ENDINGS,
} Ending;

static void
record (Stress *stress, Ending ending, GRand *random)
{
  const int seals = peek (&stress->seals), errors = peek (&stress->errors);
  const int segments = peek (&stress->segments);

  gst_element_set_state (stress->pipeline, GST_STATE_PLAYING);
  wait_for (&stress->segments, segments + 2);
  for (int i = 0; i < 4; i++) {
    gst_element_set_state (stress->pipeline, i % 2 ? GST_STATE_PLAYING : GST_STATE_PAUSED);
    g_usleep (g_rand_int_range (random, 0, 1000));
  }

  /* GStreamer deadlocks, with any sink, if an event is sent to a pipeline on its way to PLAYING. */
  if (ending == END_BY_EOS || ending == END_BY_FLUSH)
    gst_element_get_state (stress->pipeline, NULL, NULL, PATIENCE_US * GST_USECOND);

  if (ending == END_BY_NULL_FROM_A_PAUSE) {
    gst_element_set_state (stress->pipeline, GST_STATE_PAUSED);
  } else if (ending == END_BY_EOS) {
    gst_element_send_event (stress->pipeline, gst_event_new_eos ());
    wait_for (&stress->seals, seals + 1);
  } else if (ending == END_BY_FLUSH) {
    gst_element_send_event (stress->pipeline, gst_event_new_flush_start ());
    gst_element_send_event (stress->pipeline, gst_event_new_flush_stop (FALSE));
  }
  gst_element_set_state (
      stress->pipeline, ending == END_BY_NULL_FROM_A_PAUSE ? GST_STATE_NULL : GST_STATE_READY);

  fail_unless_equals_int (peek (&stress->seals), seals + 1);
  fail_unless_equals_int (peek (&stress->errors) > errors, ending == END_BY_FLUSH);
}

/* No file holds the frames, so their manifest is judged alone. */
static void
assert_sound (const Rig *rig, gboolean with_location)
{
  g_autoptr (TkManifest) manifest = tk_manifest_load (rig->manifest, NULL);

  fail_unless (manifest && manifest->sealed);
  fail_unless_equals_uint64 (manifest->faults.total, 0);
  if (with_location)
    fail_unless_equals_string (rig_verify (rig), "intact");
}

GST_START_TEST (test_any_ending_at_any_time_seals)
{
  g_autoptr (Rig) rig = rig_new (streams[__i__].properties, streams[__i__].with_location);
  g_autoptr (GstElement) pipeline = gst_object_ref_sink (gst_pipeline_new (NULL));
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  g_autoptr (GstPad) pad = gst_element_get_static_pad (rig->sink, "sink");
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  GstElement *source = gst_parse_bin_from_description (streams[__i__].source, TRUE, NULL);
  Stress stress = { rig, pipeline, pad };

  gst_bin_add_many (GST_BIN (pipeline), source, rig->sink, NULL);
  fail_unless (gst_element_link (source, rig->sink));
  gst_bus_set_sync_handler (bus, count_message, &stress, NULL);

  GThread *watcher = g_thread_new ("watcher", watch, &stress);
  for (int round = 0; round < ROUNDS; round++) {
    record (&stress, (Ending) (round % ENDINGS), random);
    assert_sound (rig, streams[__i__].with_location);
  }
  __atomic_store_n (&stress.done, TRUE, __ATOMIC_RELAXED);
  g_thread_join (watcher);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  gst_bus_set_sync_handler (bus, NULL, NULL, NULL);
}
GST_END_TEST

/* Large buffers are written from the pages that a second thread hashes, and patched meanwhile. */
GST_START_TEST (test_large_buffers_are_patched_on_their_way)
{
  g_autoptr (Rig) rig = rig_new ("segment-size=5000000 durable=false", TRUE);
  g_autoptr (GRand) random = g_rand_new_with_seed (__i__);
  g_autoptr (GstBuffer) noise = rig_buffer (4000000);

  rig_start (rig, NULL);
  while (rig->model->len < 30000000) {
    const gsize end = rig->model->len, back = g_rand_int_range (random, 0, 7000000);
    const gsize size = g_rand_int_range (random, 1, g_rand_boolean (random) ? 3000000 : 100);

    rig_seek (rig, g_rand_int_range (random, 0, 4) == 0 ? end - MIN (back, end) : end);
    fail_unless_equals_int (
        rig_push (rig, gst_buffer_copy_region (noise, GST_BUFFER_COPY_MEMORY, back / 7, size)),
        GST_FLOW_OK);
  }
  gst_structure_free (rig_finish (rig));
  fail_unless_equals_string (rig_verdict (rig), "intact");
}
GST_END_TEST

typedef struct {
  const Rig *rig;
  TkSet *set;
} Split;

static void
ignore_event (const TkEvent *event, gpointer data)
{
}

static gboolean
record_part (TkSet *set, const char *path)
{
  static const guint8 bytes[3000];
  g_autofree char *manifest = tk_manifest_of_file (path);
  const TkRecorderOptions options = {
    .location = path,
    .manifest = manifest,
    .backend.choice = TK_BACKEND_CPU,
    .segment_size = 1000,
    .set = set,
    .listener = { ignore_event },
  };
  g_autoptr (TkRecorder) recorder = tk_recorder_new (&options, NULL);

  return recorder &&
      tk_recorder_write (recorder, &(TkWrite){ 0, bytes, sizeof bytes, .time = TK_NO_PERIOD }) &&
      tk_recorder_finish (recorder, FALSE);
}

static gpointer
record_parts (gpointer data)
{
  const Split *split = data;
  gboolean ok = TRUE;

  for (int i = 0; ok && i < ROUNDS; i++) {
    g_autofree char *path = g_strdup_printf ("%s-%p-%d", split->rig->path, g_thread_self (), i);

    ok = record_part (split->set, path);
  }
  return GINT_TO_POINTER (ok);
}

/* As with async-finalize, but without splitmuxsink, which can hang whatever its sink. */
GST_START_TEST (test_recorders_of_one_set_overlap)
{
  g_autoptr (Rig) rig = rig_new ("", TRUE);
  g_autoptr (TkSet) set = tk_set_new (FALSE);
  g_autofree char *path = g_strconcat (rig->path, TK_SET_SUFFIX, NULL);
  Split split = { rig, set };
  GThread *threads[RECORDERS];

  /* The first part names the set's manifest. */
  fail_unless (record_part (set, rig->path));
  for (int i = 0; i < RECORDERS; i++)
    threads[i] = g_thread_new ("recorder", record_parts, &split);
  for (int i = 0; i < RECORDERS; i++)
    fail_unless (g_thread_join (threads[i]) != NULL);
  tk_set_end (set, FALSE, &(TkListener){ ignore_event });

  g_autoptr (TkManifest) manifest = tk_manifest_load (path, NULL);
  fail_unless (manifest && manifest->sealed);
  fail_unless_equals_uint64 (manifest->faults.total, 0);
  fail_unless_equals_uint64 (manifest->seal.segments, 1 + (guint64) RECORDERS * ROUNDS);
}
GST_END_TEST

static guint
count_entries (const char *path)
{
  g_autoptr (GDir) folder = g_dir_open (path, 0, NULL);
  guint count = 0;

  while (g_dir_read_name (folder))
    count++;
  return count;
}

/* A failed start, a start without data, a stop, and an EOS after a patch, in turn. */
static void
run_cycle (Rig *rig, const char *caps, int cycle)
{
  const int kind = cycle % 4;

  g_object_set (rig->sink, "key", kind == 0 ? "/dev/null" : NULL, NULL);
  if (kind == 0)
    fail_if (gst_element_set_state (rig->sink, GST_STATE_PAUSED) != GST_STATE_CHANGE_FAILURE);
  else
    rig_start (rig, caps);

  for (int i = 0; kind >= 2 && i < 3; i++)
    fail_unless_equals_int (rig_push (rig, rig_buffer (1024)), GST_FLOW_OK);
  if (kind == 3 && !caps) {
    rig_seek (rig, 10);
    fail_unless_equals_int (rig_push (rig, rig_buffer (10)), GST_FLOW_OK);
  }
  if (kind == 3)
    gst_structure_free (rig_finish (rig));

  gst_element_set_state (rig->sink, cycle % 3 ? GST_STATE_READY : GST_STATE_NULL);
  gst_bus_set_flushing (rig->bus, TRUE);
  gst_bus_set_flushing (rig->bus, FALSE);
}

GST_START_TEST (test_many_recordings_leave_nothing_behind)
{
  const char *caps = __i__ ? "video/x-raw,format=GRAY8,width=32,height=32,framerate=30/1" : NULL;
  /* With one thread the pool, which is kept for good, never starts. */
  g_autoptr (Rig) rig = rig_new ("segment-size=2048 durable=false threads=1", !caps);
  guint files = 0, threads = 0;

  for (int cycle = 0; cycle < CYCLES; cycle++) {
    run_cycle (rig, caps, cycle);
    if (cycle == 3) {
      files = count_entries ("/proc/self/fd");
      threads = count_entries ("/proc/self/task");
    }
  }
  fail_unless_equals_int (count_entries ("/proc/self/fd"), files);
  /* The kernel may still list the thread that was joined last. */
  fail_unless (count_entries ("/proc/self/task") <= threads + 1);
  fail_unless_equals_string (rig_verdict (rig), "intact");
}
GST_END_TEST

static Suite *
stress_suite (void)
{
  Suite *suite = suite_create ("stress");
  TCase *cases = tcase_create ("sink");

  suite_add_tcase (suite, cases);
  tcase_add_loop_test (cases, test_any_ending_at_any_time_seals, 0, G_N_ELEMENTS (streams));
  tcase_add_loop_test (cases, test_large_buffers_are_patched_on_their_way, 0, 3);
  tcase_add_test (cases, test_recorders_of_one_set_overlap);
  tcase_add_loop_test (cases, test_many_recordings_leave_nothing_behind, 0, 2);
  return suite;
}

GST_CHECK_MAIN (stress)
