/* A recorder and a check whose GPU comes late, or fails. The linker puts a stand-in in the CUDA
 * back end's place: the CPU's, which starts and fails on demand in the way that a GPU does. */
#include "base/names.h"
#include "record/recorder.h"
#include "verify/checker.h"

#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#define FRAME_SIZE ((gsize) 1000)
#define FRAMES 30
#define FRAMES_EACH 3

static struct {
  const TkBackendClass *real;
  TkBackendClass klass;
  int calls_left;  /* atomic; it has failed below 0 */
  int is_starting; /* atomic */
  int starts;      /* atomic */
} gpu;

static gboolean
gpu_check (TkBackend *backend, GError **error)
{
  if (g_atomic_int_get (&gpu.calls_left) >= 0)
    return TRUE;
  g_set_error (error, TK_ERROR, TK_ERROR_DEVICE, "The GPU has failed: on demand");
  return FALSE;
}

static gboolean
gpu_hash (TkBackend *backend, TkMessage *messages, gsize count, GError **error)
{
  if (g_atomic_int_add (&gpu.calls_left, -1) > 0)
    return gpu.real->hash (backend, messages, count, error);
  for (gsize i = 0; i < count; i++)
    memset (&messages[i].digest, 0xEE, sizeof (TkDigest));
  return TRUE;
}

static int
gpu_append (
    TkBackend *backend, const TkSource *sources, guint count, GDestroyNotify release, gpointer data)
{
  g_atomic_int_add (&gpu.calls_left, -1);
  return gpu.real->append (backend, sources, count, release, data);
}

static void
gpu_close (TkBackend *backend)
{
  if (gpu_check (backend, NULL))
    gpu.real->close (backend);
  else
    tk_backend_deliver (backend, NULL);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's name. */
TkBackend *__wrap_tk_backend_cuda_new (
    const TkShape *shape, const TkBackendOptions *options, GError **error);
void __wrap_tk_backend_cuda_start (guint device);
gboolean __wrap_tk_backend_cuda_has_started (guint device);

void
__wrap_tk_backend_cuda_start (guint device)
{
  g_atomic_int_inc (&gpu.starts);
}

gboolean
__wrap_tk_backend_cuda_has_started (guint device)
{
  return !g_atomic_int_get (&gpu.is_starting);
}

TkBackend *
__wrap_tk_backend_cuda_new (const TkShape *shape, const TkBackendOptions *options, GError **error)
{
  TkBackend *backend = tk_backend_cpu_new (shape, options, error);

  if (g_once_init_enter (&gpu.real)) {
    gpu.klass = (TkBackendClass){ "cuda", NULL, gpu_hash, gpu_append, gpu_close, gpu_check,
      backend->klass->free };
    g_once_init_leave (&gpu.real, backend->klass);
  }
  g_assert_false (g_atomic_int_get (&gpu.is_starting)); /* the real one would wait */
  backend->klass = &gpu.klass;
  backend->device = 0;
  return backend;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

typedef struct {
  char *folder, *path, *manifest;
  guint8 content[FRAMES * FRAME_SIZE];
  int events[TK_EVENT_ERROR + 1]; /* atomic */
  int on_gpu;                     /* atomic: segments */
  int released;
} Fixture;

static void
count_event (const TkEvent *event, gpointer data)
{
  Fixture *fixture = data;

  g_atomic_int_add (&fixture->on_gpu, g_strcmp0 (event->hashed_by, "cuda") == 0);
  g_atomic_int_inc (&fixture->events[event->type]);
}

static void
set_up (Fixture *fixture, gconstpointer unused)
{
  gpu.is_starting = FALSE;
  fixture->folder = g_dir_make_tmp ("treekeccak-XXXXXX", NULL);
  fixture->path = g_build_filename (fixture->folder, "recording", NULL);
  fixture->manifest = tk_manifest_of_file (fixture->path);
  for (gsize i = 0; i < sizeof fixture->content; i++)
    fixture->content[i] = (guint8) g_test_rand_int ();
}

static void
tear_down (Fixture *fixture, gconstpointer unused)
{
  g_unlink (fixture->path);
  g_unlink (fixture->manifest);
  g_rmdir (fixture->folder);
  g_free (fixture->manifest);
  g_free (fixture->path);
  g_free (fixture->folder);
}

static TkRecorder *
start (Fixture *fixture, TkCovers covers, TkBackendChoice choice, int good_calls)
{
  const TkRecorderOptions options = {
    .location = covers == TK_COVERS_FILE ? fixture->path : NULL,
    .manifest = fixture->manifest,
    .backend.choice = choice,
    .segment_size = FRAMES_EACH * FRAME_SIZE,
    .listener = { count_event, fixture },
  };
  TkRecorder *recorder = tk_recorder_new (&options, NULL);

  memset (fixture->events, 0, sizeof fixture->events);
  fixture->on_gpu = 0;
  gpu.calls_left = good_calls;
  tk_recorder_set_covers (recorder, covers);
  return recorder;
}

static TkResult *
verify_on (const Fixture *fixture, TkBackend *backend, TkBackendChoice choice)
{
  TkResult *result = tk_checker_check (
      &(TkChecker){ { .backend.choice = choice }, &backend }, fixture->path, fixture->manifest);

  tk_backend_free (backend);
  return result;
}

static TkResult *
verify (const Fixture *fixture)
{
  return verify_on (fixture, NULL, TK_BACKEND_CPU);
}

/* Each segment is patched once it is closed, so the failure meets rewrites too. */
static gboolean
record_file (const Fixture *fixture, TkRecorder *recorder)
{
  for (gsize at = 0; at < sizeof fixture->content; at += FRAME_SIZE) {
    tk_recorder_write (
        recorder, &(TkWrite){ at, fixture->content + at, FRAME_SIZE, .time = TK_NO_PERIOD });
    tk_recorder_write (
        recorder, &(TkWrite){ at / 2, fixture->content + at, 4, .time = TK_NO_PERIOD });
  }
  return tk_recorder_finish (recorder, FALSE);
}

static void
test_file_stays_whole (Fixture *fixture, gconstpointer unused)
{
  for (int good_calls = 0; good_calls < 12; good_calls++) {
    g_autoptr (TkRecorder) recorder = start (fixture, TK_COVERS_FILE, TK_BACKEND_AUTO, good_calls);

    g_assert_true (record_file (fixture, recorder));
    g_assert_cmpint (fixture->events[TK_EVENT_FAILOVER], ==, 1);
    g_assert_cmpstr (tk_recorder_backend (recorder)->klass->name, ==, "cpu");

    g_autoptr (TkResult) result = verify (fixture);
    g_assert_cmpint (result->verdict, ==, TK_VERDICT_INTACT);
    g_assert_cmpuint (result->file_size, ==, sizeof fixture->content);
  }
}

static void
test_gpu_that_was_asked_for_is_not_replaced (Fixture *fixture, gconstpointer unused)
{
  g_autoptr (TkRecorder) recorder = start (fixture, TK_COVERS_FILE, TK_BACKEND_CUDA, 3);

  g_assert_false (record_file (fixture, recorder));
  g_assert_cmpint (fixture->events[TK_EVENT_FAILOVER], ==, 0);
  g_assert_cmpint (fixture->events[TK_EVENT_ERROR], ==, 1);

  g_autoptr (TkResult) result = verify (fixture);
  g_assert_cmpint (result->verdict, ==, TK_VERDICT_INCOMPLETE);
  g_assert_cmpuint (result->intact_segments, >, 0);
}

static void
count_release (gpointer fixture)
{
  ((Fixture *) fixture)->released++;
}

static void
test_frames_on_the_gpu_are_not_covered (Fixture *fixture, gconstpointer unused)
{
  g_file_set_contents (fixture->path, (char *) fixture->content, sizeof fixture->content, NULL);

  /* A segment takes a call for each frame, and one for its format. */
  for (guint good_calls = 0; good_calls < 3 * (FRAMES_EACH + 1); good_calls++) {
    g_autoptr (TkRecorder) recorder =
        start (fixture, TK_COVERS_FRAMES, TK_BACKEND_AUTO, (int) good_calls);

    fixture->released = 0;
    for (gsize i = 0; i < FRAMES; i++) {
      const TkSource source = tk_source_memory (fixture->content + i * FRAME_SIZE, FRAME_SIZE);
      const TkFrames frame = { "test", &source, 1, TK_NO_PERIOD, TRUE, TRUE,
        .release = count_release, .data = fixture };

      g_assert_true (tk_recorder_write_frames (recorder, &frame));
    }
    g_assert_true (tk_recorder_finish (recorder, FALSE));
    g_assert_cmpint (fixture->events[TK_EVENT_FAILOVER], ==, 1);
    g_assert_cmpint (fixture->released, ==, FRAMES);

    g_autoptr (TkResult) result = verify (fixture);
    g_assert_cmpint (result->verdict, ==, TK_VERDICT_INCOMPLETE);
    g_assert_true (result->manifest->sealed);
    g_assert_cmpuint (result->spans[TK_SPANS_NOT_COVERED]->len, ==, 1);

    const TkSpan *lost = &g_array_index (result->spans[TK_SPANS_NOT_COVERED], TkSpan, 0);
    g_assert_cmpint (lost->kind, ==, TK_SPAN_LOST);
    g_assert_cmpuint (lost->first_segment, ==, good_calls / (FRAMES_EACH + 1));
    g_assert_cmpuint (
        lost->bytes.size, ==, MIN (good_calls % (FRAMES_EACH + 1) + 1, FRAMES_EACH) * FRAME_SIZE);
  }
}

/* A check takes a GPU only for much work, so it is handed one that is open. */
static void
assert_check_survives (const Fixture *fixture, int good_calls)
{
  TkShape shape;

  tk_shape_parse (&shape, NULL, NULL);
  gpu.calls_left = good_calls;

  g_autoptr (TkResult) result = verify_on (fixture,
      tk_backend_new (&shape, &(TkBackendOptions){ TK_BACKEND_AUTO }, NULL), TK_BACKEND_AUTO);
  g_assert_cmpint (gpu.calls_left, <, 0);
  g_assert_no_error (result->error);
  g_assert_cmpint (result->verdict, ==, TK_VERDICT_INTACT);
}

static void
test_check_goes_on (Fixture *fixture, gconstpointer unused)
{
  g_autoptr (TkRecorder) of_file = start (fixture, TK_COVERS_FILE, TK_BACKEND_CPU, 0);

  g_assert_true (record_file (fixture, of_file));
  assert_check_survives (fixture, 0);

  g_autoptr (TkRecorder) of_frames = start (fixture, TK_COVERS_FRAMES, TK_BACKEND_CPU, 0);
  g_file_set_contents (fixture->path, (char *) fixture->content, sizeof fixture->content, NULL);
  for (gsize i = 0; i < FRAMES; i++) {
    const TkSource source = tk_source_memory (fixture->content + i * FRAME_SIZE, FRAME_SIZE);

    tk_recorder_write_frames (
        of_frames, &(TkFrames){ "test", &source, 1, TK_NO_PERIOD, TRUE, TRUE });
  }
  g_assert_true (tk_recorder_finish (of_frames, FALSE));
  for (int good_calls = 0; good_calls < FRAMES / FRAMES_EACH; good_calls++)
    assert_check_survives (fixture, good_calls);
}

/* CUDA is ready just before frame @ready, which may lie in the middle of a segment. */
static void
test_frames_move_between_segments (Fixture *fixture, gconstpointer unused)
{
  g_file_set_contents (fixture->path, (char *) fixture->content, sizeof fixture->content, NULL);

  for (gsize ready = 1; ready <= FRAMES; ready++) {
    gpu.is_starting = TRUE;
    g_autoptr (TkRecorder) recorder = start (fixture, TK_COVERS_FRAMES, TK_BACKEND_AUTO, G_MAXINT);

    for (gsize i = 0; i < FRAMES; i++) {
      const TkSource source = tk_source_memory (fixture->content + i * FRAME_SIZE, FRAME_SIZE);

      g_atomic_int_set (&gpu.is_starting, i < ready);
      tk_recorder_open_track (recorder, 0, TK_WORK_HEAVY);
      tk_recorder_write_frames (
          recorder, &(TkFrames){ "test", &source, 1, TK_NO_PERIOD, TRUE, TRUE });
    }
    g_assert_true (tk_recorder_finish (recorder, FALSE));
    g_assert_cmpint (fixture->events[TK_EVENT_SEGMENT], ==, FRAMES / FRAMES_EACH);
    g_assert_cmpint (fixture->events[TK_EVENT_BACKEND], ==, ready < FRAMES);
    g_assert_cmpint (fixture->on_gpu, ==, (int) (FRAMES - ready) / FRAMES_EACH);

    g_autoptr (TkResult) result = verify (fixture);
    g_assert_cmpint (result->verdict, ==, TK_VERDICT_INTACT);
  }
}

static void
test_file_moves_between_segments (Fixture *fixture, gconstpointer unused)
{
  const gsize half = sizeof fixture->content / 2;

  gpu.is_starting = TRUE;
  g_autoptr (TkRecorder) recorder = start (fixture, TK_COVERS_FILE, TK_BACKEND_AUTO, G_MAXINT);
  tk_recorder_write (recorder, &(TkWrite){ 0, fixture->content, half, .time = TK_NO_PERIOD });
  while (g_atomic_int_get (&fixture->events[TK_EVENT_SEGMENT]) < FRAMES / FRAMES_EACH / 2)
    g_usleep (1000);

  g_atomic_int_set (&gpu.is_starting, FALSE);
  tk_recorder_write (
      recorder, &(TkWrite){ half, fixture->content + half, half, .time = TK_NO_PERIOD });
  g_assert_true (tk_recorder_finish (recorder, FALSE));
  g_assert_cmpint (fixture->on_gpu, ==, FRAMES / FRAMES_EACH / 2);

  g_autoptr (TkResult) result = verify (fixture);
  g_assert_cmpint (result->verdict, ==, TK_VERDICT_INTACT);
}

static void
test_cuda_is_started_only_for_enough_work (void)
{
  TkShape shape;

  tk_shape_parse (&shape, NULL, NULL);
  gpu.is_starting = TRUE;
  gpu.starts = 0;

  g_autoptr (TkBackend) backend =
      tk_backend_new (&shape, &(TkBackendOptions){ TK_BACKEND_AUTO, .work = 1000000 }, NULL);
  g_assert_cmpint (gpu.starts, ==, 0);
  tk_backend_expect (backend, TK_WORK_HEAVY);
  g_assert_cmpint (gpu.starts, ==, 1);
}

/* Enough of a file for a team of two. Its GPU works throughout, fails on the way, or never starts.
 */
static void
test_team_agrees_with_the_cpu (Fixture *fixture, gconstpointer unused)
{
  const int good_calls[] = { G_MAXINT, 1, G_MAXINT };
  const gsize size = (gsize) 8 << 20;
  TkMessage expected[8];
  TkShape shape;

  g_file_set_contents (fixture->path, (char *) fixture->content, sizeof fixture->content, NULL);
  g_assert_cmpint (truncate (fixture->path, (off_t) (2 * size)), ==, 0);
  tk_shape_parse (&shape, NULL, NULL);

  g_autoptr (TkInput) input = tk_input_open (fixture->path, NULL, NULL);
  g_autoptr (TkBackend) cpu = tk_backend_new (&shape, &(TkBackendOptions){ TK_BACKEND_CPU }, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (expected); i++)
    expected[i] = (TkMessage){ tk_input_source (input, i, size) };
  g_assert_true (tk_backend_hash (cpu, expected, G_N_ELEMENTS (expected), NULL));

  for (gsize round = 0; round < G_N_ELEMENTS (good_calls); round++) {
    TkMessage messages[G_N_ELEMENTS (expected)];

    gpu.is_starting = round == 2;
    gpu.calls_left = good_calls[round];
    g_autoptr (TkBackend) backend = tk_backend_new (
        &shape, &(TkBackendOptions){ TK_BACKEND_AUTO, .threads = 2, .work = TK_WORK_HEAVY }, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS (messages); i++)
      messages[i] = (TkMessage){ expected[i].source };

    g_assert_true (tk_hash_files (backend, messages, G_N_ELEMENTS (messages), NULL));
    g_assert_cmpint (gpu.calls_left < good_calls[round] - 1, ==, !gpu.is_starting);
    for (gsize i = 0; i < G_N_ELEMENTS (messages); i++)
      g_assert_cmpmem (&messages[i].digest, TK_DIGEST_SIZE, &expected[i].digest, TK_DIGEST_SIZE);
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add ("/failover/file", Fixture, NULL, set_up, test_file_stays_whole, tear_down);
  g_test_add ("/failover/asked-for", Fixture, NULL, set_up,
      test_gpu_that_was_asked_for_is_not_replaced, tear_down);
  g_test_add (
      "/failover/frames", Fixture, NULL, set_up, test_frames_on_the_gpu_are_not_covered, tear_down);
  g_test_add ("/failover/check", Fixture, NULL, set_up, test_check_goes_on, tear_down);
  g_test_add ("/move/frames", Fixture, NULL, set_up, test_frames_move_between_segments, tear_down);
  g_test_add ("/move/file", Fixture, NULL, set_up, test_file_moves_between_segments, tear_down);
  g_test_add ("/move/team", Fixture, NULL, set_up, test_team_agrees_with_the_cpu, tear_down);
  g_test_add_func ("/move/enough-work", test_cuda_is_started_only_for_enough_work);
  return g_test_run ();
}
