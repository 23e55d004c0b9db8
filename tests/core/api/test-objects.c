/* The objects of the installed library from C: many threads, streams, progress and cancelling. What
 * they find in recordings is tested through the command, and from Python in test_bindings.py. */
#include <treekeccak-gio.h>

#include <glib/gstdio.h>

#define SEGMENT_SIZE 4000
#define SEGMENTS 50
#define THREADS 8
#define ROUNDS 10

typedef struct {
  char *folder;
  TkSealer *sealer;
  TkVerifier *verifier;
  int next_name; /* atomic */
} Fixture;

static void
set_up (Fixture *fixture, gconstpointer unused)
{
  fixture->folder = g_dir_make_tmp ("treekeccak-XXXXXX", NULL);
  fixture->sealer =
      g_object_new (TK_TYPE_SEALER, "segment-size", (guint64) SEGMENT_SIZE, "replace", TRUE, NULL);
  fixture->verifier = g_object_new (TK_TYPE_VERIFIER, NULL);
}

static void
tear_down (Fixture *fixture, gconstpointer unused)
{
  g_autoptr (GDir) entries = g_dir_open (fixture->folder, 0, NULL);

  for (const char *name; (name = g_dir_read_name (entries));) {
    g_autofree char *path = g_build_filename (fixture->folder, name, NULL);

    g_unlink (path);
  }
  g_rmdir (fixture->folder);
  g_free (fixture->folder);
  g_object_unref (fixture->sealer);
  g_object_unref (fixture->verifier);
}

static char *
new_path (Fixture *fixture)
{
  return g_strdup_printf ("%s/%d", fixture->folder, g_atomic_int_add (&fixture->next_name, 1));
}

static void
write_file (const char *path, const char *content, gssize size)
{
  g_unlink (path);
  g_assert_true (
      g_file_set_contents_full (path, content, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

/* Each thread damages another segment each time, so that a result from any other call would show.
 */
static gpointer
seal_and_verify (gpointer data)
{
  Fixture *fixture = data;

  for (int round = 0; round < ROUNDS; round++) {
    g_autofree char *path = new_path (fixture),
                    *content = g_malloc0 ((gsize) SEGMENTS * SEGMENT_SIZE);
    g_autoptr (GFile) file = tk_file_new_as_typed (path);
    const guint64 damaged = (guint64) g_str_hash (path) % SEGMENTS * SEGMENT_SIZE;
    guint64 offset, size;

    g_strlcpy (content, path, SEGMENT_SIZE);
    write_file (path, content, (gssize) SEGMENTS * SEGMENT_SIZE);
    g_autoptr (TkReport) sealed = tk_sealer_seal (fixture->sealer, file, NULL, NULL, NULL);
    g_autoptr (TkReport) intact = tk_verifier_verify (fixture->verifier, file, NULL, NULL);
    g_assert_cmpint (tk_report_get_verdict (intact), ==, TK_VERDICT_INTACT);
    g_assert_cmpstr (tk_report_get_receipt (intact), ==, tk_report_get_receipt (sealed));

    content[damaged + 7] ^= 1;
    write_file (path, content, (gssize) SEGMENTS * SEGMENT_SIZE);
    g_autoptr (TkReport) modified = tk_verifier_verify (fixture->verifier, file, NULL, NULL);
    g_autoptr (GPtrArray) spans = tk_report_list_spans (modified, TK_SPANS_DAMAGED);
    g_assert_cmpint (tk_report_get_verdict (modified), ==, TK_VERDICT_MODIFIED);
    g_assert_cmpuint (spans->len, ==, 1);
    tk_span_get_bytes (spans->pdata[0], &offset, &size);
    g_assert_cmpuint (offset, ==, damaged);
    g_assert_cmpuint (size, ==, SEGMENT_SIZE);
  }
  return NULL;
}

static void
test_many_threads_share_the_objects (Fixture *fixture, gconstpointer unused)
{
  GThread *threads[THREADS];

  for (int i = 0; i < THREADS; i++)
    threads[i] = g_thread_new (NULL, seal_and_verify, fixture);
  for (int i = 0; i < THREADS; i++)
    g_thread_join (threads[i]);
}

typedef struct {
  GThread *thread;
  GFile *files[100];
  GPtrArray *receipts;
  guint checked;
} Batch;

static void
keep_receipt (GFile *file, TkReport *report, const GError *error, gpointer data)
{
  Batch *batch = data;

  g_assert_true (g_thread_self () == batch->thread && file == batch->files[batch->receipts->len]);
  g_assert_no_error (error);
  g_ptr_array_add (batch->receipts, g_strdup (tk_report_get_receipt (report)));
}

static void
match_receipt (const char *name, TkReport *report, gpointer data)
{
  Batch *batch = data;

  g_assert_true (g_thread_self () == batch->thread);
  g_assert_cmpint (tk_report_get_verdict (report), ==, TK_VERDICT_INTACT);
  g_assert_cmpstr (tk_report_get_receipt (report), ==, batch->receipts->pdata[batch->checked++]);
}

static void
test_many_files_come_in_turn_on_the_calling_thread (Fixture *fixture, gconstpointer unused)
{
  g_autoptr (TkSealer) sealer = g_object_new (TK_TYPE_SEALER, "threads", THREADS, NULL);
  g_autoptr (TkVerifier) verifier = g_object_new (TK_TYPE_VERIFIER, "threads", THREADS, NULL);
  g_autoptr (GPtrArray) receipts = g_ptr_array_new_with_free_func (g_free);
  Batch batch = { g_thread_self (), .receipts = receipts };
  const gsize count = G_N_ELEMENTS (batch.files);

  for (gsize i = 0; i < count; i++) {
    g_autofree char *path = new_path (fixture);

    write_file (path, path, -1);
    batch.files[i] = tk_file_new_as_typed (path);
  }
  g_assert_true (tk_sealer_seal_all (sealer, batch.files, count, NULL, keep_receipt, &batch, NULL));
  g_assert_true (
      tk_verifier_audit (verifier, batch.files, count, NULL, match_receipt, &batch, NULL));
  g_assert_cmpuint (batch.checked, ==, count);
  for (gsize i = 0; i < count; i++)
    g_object_unref (batch.files[i]);
}

typedef struct {
  GThread *thread;
  GCancellable *cancellable;
  guint64 done, total;
} Watch;

static void
cancel_at_once (TkProcessor *processor, guint64 done, guint64 total, Watch *watch)
{
  g_assert_true (g_thread_self () == watch->thread);
  watch->done = done;
  watch->total = total;
  g_cancellable_cancel (watch->cancellable);
}

/* Hashing all of it would take many minutes. */
static void
test_cancelling_stops_a_seal_and_leaves_nothing (Fixture *fixture, gconstpointer unused)
{
  const goffset huge = (goffset) 1 << 40;
  g_autofree char *path = new_path (fixture);
  g_autoptr (GFile) file = tk_file_new_as_typed (path);
  g_autoptr (TkSealer) sealer = g_object_new (TK_TYPE_SEALER, "backend", TK_BACKEND_CPU, NULL);
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GError) error = NULL;
  Watch watch = { g_thread_self (), cancellable };

  write_file (path, "", 0);
  g_assert_cmpint (truncate (path, huge), ==, 0);
  g_signal_connect (sealer, "progress", G_CALLBACK (cancel_at_once), &watch);
  g_assert_null (tk_sealer_seal (sealer, file, NULL, cancellable, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  g_assert_cmpuint (watch.total, ==, huge);
  g_assert_true (watch.done > 0 && watch.done < watch.total);

  g_autoptr (GDir) entries = g_dir_open (fixture->folder, 0, NULL);
  g_assert_cmpstr (g_dir_read_name (entries), ==, "0");
  g_assert_null (g_dir_read_name (entries));

  /* The back end that it stopped on is used again. */
  write_file (path, "content", -1);
  g_autoptr (TkReport) sealed = tk_sealer_seal (sealer, file, NULL, NULL, NULL);
  g_assert_nonnull (sealed);
  g_autoptr (TkReport) report = tk_verifier_verify (fixture->verifier, file, NULL, NULL);
  g_assert_cmpint (tk_report_get_verdict (report), ==, TK_VERDICT_INTACT);
}

static void
test_bad_settings_fail_every_call (Fixture *fixture, gconstpointer unused)
{
  g_autofree char *path = new_path (fixture);
  g_autoptr (GFile) file = tk_file_new_as_typed (path);
  g_autoptr (TkVerifier) verifier =
      g_object_new (TK_TYPE_VERIFIER, "trust", (const char *[]){ path, NULL }, NULL);
  g_autoptr (GError) at_start = NULL;
  g_autoptr (GError) at_call = NULL;

  g_assert_false (g_initable_init (G_INITABLE (verifier), NULL, &at_start));
  g_assert_error (at_start, TK_ERROR, TK_ERROR_READ);
  g_assert_null (tk_verifier_verify (verifier, file, NULL, &at_call));
  g_assert_cmpstr (at_call->message, ==, at_start->message);
  g_assert_null (g_initable_new (TK_TYPE_SEALER, NULL, NULL, "tree", "md5", NULL));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add (
      "/objects/threads", Fixture, NULL, set_up, test_many_threads_share_the_objects, tear_down);
  g_test_add ("/objects/many-files", Fixture, NULL, set_up,
      test_many_files_come_in_turn_on_the_calling_thread, tear_down);
  g_test_add ("/objects/cancelling", Fixture, NULL, set_up,
      test_cancelling_stops_a_seal_and_leaves_nothing, tear_down);
  g_test_add (
      "/objects/bad-settings", Fixture, NULL, set_up, test_bad_settings_fail_every_call, tear_down);
  return g_test_run ();
}
