/* Times treekeccaksink on NV12 frames that are filled already, and prints a line of JSON for each
 * figure. Every digest is held to that of the CPU on ordinary memory.
 *
 *   element-bench cpu|cuda [RUNS]
 */
#include "base/period.h"
#include "hash/backend.h"
#include "measure.h"
#include "probe.h"
#include "stream.h"

#include <stdlib.h>
#include <sys/resource.h>

/* 400 MB of 4K, which is beyond the caches. */
#define DISTINCT_FRAMES 32
#define FRAME_SIZE ((gsize) 3840 * 2160 * 3 / 2)

#define LIVE_SECONDS 10
#define LIVE_FRAMES (LIVE_SECONDS * 60)
#define MANY_STREAMS 128
#define LINK_ROUNDS 30

#define CPU_SINK "treekeccaksink backend=cpu"
#define GPU_SINK "treekeccaksink backend=cuda"

typedef struct {
  StreamPlan plan;
  guint frames;
  const GPtrArray *expected; /* or NULL, for a sink that posts no digests */
} Run;

static guint runs = 5;
static GError *failure;

static double
time_throughput (gpointer data, GError **error)
{
  const Run *run = data;
  g_autoptr (Stream) stream = stream_new (&run->plan, error);
  const gint64 start = g_get_monotonic_time ();

  for (guint i = 0; stream && i < run->frames; i++)
    stream_push (stream);
  if (!stream || !stream_finish (stream, error))
    return 0;

  const double rate = tk_measure_rate (start, run->frames * stream->info.size);
  return !run->expected || stream_check (stream, run->expected, error) ? rate : 0;
}

static Run
plan_4k (const char *sink, FrameMemory memory, guint frames, const GPtrArray *expected)
{
  return (Run){ { sink, 3840, 2160, memory, MIN (frames, DISTINCT_FRAMES) }, frames, expected };
}

static GPtrArray *
expect_digests (StreamPlan plan)
{
  plan.sink = CPU_SINK;
  plan.memory = FRAMES_ORDINARY;

  g_autoptr (Stream) stream = failure ? NULL : stream_new (&plan, &failure);
  for (guint i = 0; stream && i < STREAM_PERIOD; i++)
    stream_push (stream);
  return stream && stream_finish (stream, &failure) ? g_ptr_array_ref (stream->digests) : NULL;
}

static void
measure_throughput (const char *id, const char *work, Run run)
{
  const TkMeasurement measurement = { id, work, "GB/s", NULL };

  if (!failure)
    tk_measure (&measurement, time_throughput, &run, runs, TRUE, &failure);
}

/* As much pinned memory as the frames have, a frame at a time. */
static double
time_link (gpointer pages, GError **error)
{
  const TkPages *frames = pages;
  double seconds = 0;

  for (int round = 0; round < LINK_ROUNDS && !*error; round++)
    seconds += 1 / tk_gpu_probe_link (0, frames->data, frames->size, FRAME_SIZE, error);
  return LINK_ROUNDS / seconds / 1e9;
}

static void
measure_link (void)
{
  const TkMeasurement link = { "element-link", "Bare copy of 4K frames from pinned memory",
    "GB/s" };
  g_autoptr (TkPages) frames =
      failure ? NULL : tk_pages_new (DISTINCT_FRAMES * FRAME_SIZE, &failure);
  TkShape shape;

  tk_shape_parse (&shape, NULL, NULL);
  g_autoptr (TkBackend) gpu =
      frames ? tk_backend_new (&shape, &(TkBackendOptions){ TK_BACKEND_CUDA }, &failure) : NULL;
  if (gpu) {
    tk_measure_fill (frames->data, frames->size, 0);
    tk_backend_pin (gpu, frames);
    tk_measure (&link, time_link, frames, runs, TRUE, &failure);
  }
}

static void
report (const char *id, const char *suffix, const char *work, const char *unit, double figure)
{
  g_autofree char *full_id = g_strconcat (id, suffix, NULL);

  if (!failure)
    tk_measure_print (&(TkMeasurement){ full_id, work, unit, NULL }, &figure, 1, TRUE);
}

typedef struct {
  Stream *stream;
  gint64 start;
  gint64 pushes[LIVE_FRAMES];
  gint64 returns[LIVE_FRAMES];
  gint64 worst_lag[2]; /* in the first second, and after it */
} Camera;

static gpointer
run_camera (gpointer data)
{
  Camera *camera = data;

  for (int i = 0; i < LIVE_FRAMES; i++) {
    const gint64 due = camera->start + (gint64) i * G_USEC_PER_SEC / 60;
    const gint64 now = g_get_monotonic_time ();

    g_usleep ((gulong) MAX (due - now, 0));
    camera->pushes[i] = g_get_monotonic_time ();
    camera->worst_lag[i >= 60] = MAX (camera->worst_lag[i >= 60], camera->pushes[i] - due);
    stream_push (camera->stream);
    camera->returns[i] = g_get_monotonic_time ();
  }
  return NULL;
}

/* In milliseconds, from the time in @since of each segment's last frame to its message. */
static double
percentile_99 (const Stream *stream, const gint64 *since)
{
  const guint count = stream->arrivals->len, frames_each = LIVE_FRAMES / count;
  g_autofree gint64 *delays = g_memdup2 (stream->arrivals->data, count * sizeof (gint64));

  for (guint i = 0; i < count; i++)
    delays[i] -= since[(i + 1) * frames_each - 1];
  qsort (delays, count, sizeof *delays, tk_integers_compare);

  const guint rank = (count * 99 + 99) / 100;
  return (double) delays[rank - 1] / 1e3;
}

/* A segment is cut during the push of its last frame, after any staging. */
static void
measure_latency (const char *id, const char *work, Run run)
{
  g_autoptr (Stream) stream = failure ? NULL : stream_new (&run.plan, &failure);
  Camera camera = { stream, g_get_monotonic_time () };

  if (!stream)
    return;
  run_camera (&camera);
  if (stream_finish (stream, &failure) && stream_check (stream, run.expected, &failure)) {
    report (id, "-from-push", work, "ms", percentile_99 (stream, camera.pushes));
    report (id, "-from-return", work, "ms", percentile_99 (stream, camera.returns));
  }
}

static double
cpu_seconds (void)
{
  struct rusage usage;

  getrusage (RUSAGE_SELF, &usage);
  return (double) (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
      (double) (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

/* The cameras are spread evenly over a frame's time. */
static void
measure_many (const char *id, const char *work, Run run)
{
  g_autofree Camera *cameras = g_new0 (Camera, MANY_STREAMS);
  GThread *threads[MANY_STREAMS];
  gint64 first_lag = 0, later_lag = 0;
  int count = 0;

  while (!failure && count < MANY_STREAMS &&
      (cameras[count].stream = stream_new (&run.plan, &failure)))
    count++;

  const gint64 start = g_get_monotonic_time () + G_USEC_PER_SEC / 10;
  const double cpu_before = cpu_seconds ();
  for (int i = 0; i < count; i++) {
    cameras[i].start = start + (gint64) i * G_USEC_PER_SEC / 60 / MANY_STREAMS;
    threads[i] = g_thread_new ("camera", run_camera, &cameras[i]);
  }
  for (int i = 0; i < count; i++) {
    g_thread_join (threads[i]);
    first_lag = MAX (first_lag, cameras[i].worst_lag[0]);
    later_lag = MAX (later_lag, cameras[i].worst_lag[1]);
  }
  for (int i = 0; i < count; i++)
    if (!failure && stream_finish (cameras[i].stream, &failure))
      stream_check (cameras[i].stream, run.expected, &failure);

  const double seconds = (double) (g_get_monotonic_time () - start) / 1e6;
  report (id, "-seconds", work, "s", seconds);
  report (id, "-cores", work, "cores", (cpu_seconds () - cpu_before) / seconds);
  report (id, "-first-lag", work, "ms", (double) first_lag / 1e3);
  report (id, "-later-lag", work, "ms", (double) later_lag / 1e3);
  for (int i = 0; i < count; i++)
    stream_free (cameras[i].stream);
}

static void
bench_gpu (const GPtrArray *expected)
{
  Run many = { { GPU_SINK, 1920, 1080, FRAMES_POOL, 4 }, LIVE_FRAMES, NULL };
  g_autoptr (GPtrArray) of_many = expect_digests (many.plan);

  measure_link ();
  measure_throughput ("element-pool", "4K frames from the sink's pool",
      plan_4k (GPU_SINK, FRAMES_POOL, 4000, expected));
  measure_throughput ("element-ordinary", "4K frames in ordinary memory",
      plan_4k (GPU_SINK, FRAMES_ORDINARY, 4000, expected));
  measure_throughput ("element-wrapped", "4K frames in wrapped memory",
      plan_4k (GPU_SINK, FRAMES_WRAPPED, 2000, expected));
  measure_throughput (
      "element-cuda", "4K frames in CUDA memory", plan_4k (GPU_SINK, FRAMES_CUDA, 12000, expected));

  measure_latency ("latency-pool", "Live 4K60 from the pool, 99th percentile",
      plan_4k (GPU_SINK, FRAMES_POOL, LIVE_FRAMES, expected));
  measure_latency ("latency-ordinary", "Live 4K60 in ordinary memory, 99th percentile",
      plan_4k (GPU_SINK, FRAMES_ORDINARY, LIVE_FRAMES, expected));

  many.expected = of_many;
  measure_many ("many-pool", "128 live 1080p60 streams for 10 s, from the pools", many);
  many.plan.memory = FRAMES_ORDINARY;
  measure_many ("many-ordinary", "128 live 1080p60 streams for 10 s, in ordinary memory", many);
}

int
main (int argc, char **argv)
{
  gst_init (&argc, &argv);
  if (argc > 2)
    runs = (guint) CLAMP (g_ascii_strtoll (argv[2], NULL, 10), 1, 100);
  if (argc < 2 || (!g_str_equal (argv[1], "cpu") && !g_str_equal (argv[1], "cuda"))) {
    g_printerr ("Usage: element-bench cpu|cuda [RUNS]\n");
    return 2;
  }

  g_autoptr (GPtrArray) expected =
      expect_digests (plan_4k (CPU_SINK, FRAMES_ORDINARY, STREAM_PERIOD, NULL).plan);
  measure_throughput ("checksumsink", "4K frames into checksumsink hash=sha256",
      plan_4k ("checksumsink hash=sha256", FRAMES_ORDINARY, 8, NULL));
  measure_throughput ("element-cpu", "4K frames in ordinary memory, on the CPU",
      plan_4k (CPU_SINK, FRAMES_ORDINARY, 96, expected));
  if (g_str_equal (argv[1], "cuda"))
    bench_gpu (expected);

  if (failure)
    g_printerr ("element-bench: %s\n", failure->message);
  return failure != NULL;
}
