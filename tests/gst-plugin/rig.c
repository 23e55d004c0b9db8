#include "rig.h"

#include "gpu-required.h"
#include "hash/backend.h"
#include "treekeccak-gio.h"

#include <glib/gstdio.h>

Rig *
rig_new (const char *properties, gboolean with_location)
{
  const gboolean needs_gpu = is_gpu_required ();
  g_autofree char *line = g_strconcat ("treekeccaksink ", properties, NULL);
  Rig *rig = g_new0 (Rig, 1);

  rig->folder = g_dir_make_tmp ("treekeccak-XXXXXX", NULL);
  rig->path = g_build_filename (rig->folder, "recording", NULL);
  rig->manifest = g_strconcat (rig->path, ".tkm", NULL);
  rig->model = g_byte_array_new ();
  rig->bus = gst_bus_new ();
  rig->sink = gst_object_ref_sink (gst_parse_launch (line, NULL));
  gst_element_set_bus (rig->sink, rig->bus);
  if (needs_gpu)
    gst_util_set_object_arg (G_OBJECT (rig->sink), "backend", "cuda");

  if (with_location)
    g_object_set (rig->sink, "location", rig->path, NULL);
  else
    g_object_set (rig->sink, "manifest", rig->manifest, NULL);
  return rig;
}

void
rig_start (Rig *rig, const char *caps)
{
  GstSegment segment;

  if (!rig->harness) {
    /* A harness waits for PLAYING, so the sink cannot wait for its first buffer. */
    g_object_set (rig->sink, "async", FALSE, NULL);
    rig->harness = gst_harness_new_with_element (rig->sink, "sink", NULL);
  }
  gst_harness_play (rig->harness);
  fail_unless (gst_harness_push_event (rig->harness, gst_event_new_stream_start ("stream")));
  if (caps)
    gst_harness_set_src_caps_str (rig->harness, caps);

  gst_segment_init (&segment, GST_FORMAT_BYTES);
  if (!caps)
    fail_unless (gst_harness_push_event (rig->harness, gst_event_new_segment (&segment)));
  g_byte_array_set_size (rig->model, 0);
  rig->position = 0;
}

void
rig_free (Rig *rig)
{
  if (rig->harness)
    gst_harness_teardown (rig->harness);
  gst_element_set_state (rig->sink, GST_STATE_NULL);
  gst_bus_set_flushing (rig->bus, TRUE);
  gst_object_unref (rig->sink);
  gst_object_unref (rig->bus);

  g_autoptr (GDir) files = g_dir_open (rig->folder, 0, NULL);
  for (const char *name; (name = g_dir_read_name (files));) {
    g_autofree char *path = g_build_filename (rig->folder, name, NULL);

    g_unlink (path);
  }
  g_rmdir (rig->folder);

  g_byte_array_unref (rig->model);
  g_free (rig->folder);
  g_free (rig->path);
  g_free (rig->manifest);
  g_free (rig);
}

GstBuffer *
rig_buffer (gsize size)
{
  static guint32 seed;
  g_autoptr (GRand) random = g_rand_new_with_seed (++seed);
  guint32 *words = g_malloc (size + 4);

  for (gsize i = 0; i <= size / 4; i++)
    words[i] = g_rand_int (random);
  return gst_buffer_new_wrapped_full (0, words, size + 4, 0, size, words, g_free);
}

GstFlowReturn
rig_push (Rig *rig, GstBuffer *buffer)
{
  const gsize size = gst_buffer_get_size (buffer), old_size = rig->model->len;

  if (size > 0 && rig->position + size > old_size) {
    g_byte_array_set_size (rig->model, (guint) (rig->position + size));
    memset (rig->model->data + old_size, 0, rig->model->len - old_size);
  }
  if (size > 0)
    rig->position += gst_buffer_extract (buffer, 0, rig->model->data + rig->position, size);
  return gst_harness_push (rig->harness, buffer);
}

void
rig_seek (Rig *rig, gsize offset)
{
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_BYTES);
  segment.start = rig->position = offset;
  fail_unless (gst_harness_push_event (rig->harness, gst_event_new_segment (&segment)));
}

GstStructure *
rig_wait (GstBus *bus, const char *name)
{
  for (;;) {
    g_autoptr (GstMessage) message =
        gst_bus_timed_pop_filtered (bus, PATIENCE, GST_MESSAGE_ELEMENT | GST_MESSAGE_ERROR);

    fail_unless (message && GST_MESSAGE_TYPE (message) == GST_MESSAGE_ELEMENT, "No %s came", name);
    if (gst_message_has_name (message, name))
      return gst_structure_copy (gst_message_get_structure (message));
  }
}

GError *
rig_wait_for_error (GstBus *bus)
{
  g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (bus, PATIENCE, GST_MESSAGE_ERROR);
  GError *error;

  fail_unless (message != NULL);
  gst_message_parse_error (message, &error, NULL);
  return error;
}

guint64
rig_field (const GstStructure *message, const char *name)
{
  guint64 value;

  fail_unless (gst_structure_get_uint64 (message, name, &value));
  return value;
}

GstStructure *
rig_finish (Rig *rig)
{
  fail_unless (gst_harness_push_event (rig->harness, gst_event_new_eos ()));
  return rig_wait (rig->bus, "treekeccak-seal");
}

const char *
rig_verify (const Rig *rig)
{
  g_autoptr (TkVerifier) verifier =
      g_object_new (TK_TYPE_VERIFIER, "backend", TK_BACKEND_CPU, NULL);
  g_autoptr (GFile) file = tk_file_new_as_typed (rig->path);
  g_autoptr (GFile) manifest = tk_file_new_as_typed (rig->manifest);
  g_autoptr (TkReport) report = tk_verifier_verify_against (verifier, file, manifest, NULL, NULL);

  return tk_verdict_get_name (tk_report_get_verdict (report));
}

const char *
rig_verdict (Rig *rig)
{
  g_autofree char *location = NULL;

  g_object_get (rig->sink, "location", &location, NULL);
  if (location)
    assert_file_holds (location, rig->model->data, rig->model->len);
  else
    g_file_set_contents (rig->path, (char *) rig->model->data, rig->model->len, NULL);

  return rig_verify (rig);
}

guint
rig_count_lines (Rig *rig, const char *type)
{
  g_autofree char *start = g_strdup_printf ("{\"type\":\"%s\"", type), *text = NULL;
  guint count = 0;

  fail_unless (g_file_get_contents (rig->manifest, &text, NULL, NULL));
  for (const char *at = text; (at = strstr (at, start)); at++)
    count++;
  return count;
}

void
assert_contains (const char *text, const char *part)
{
  fail_unless (strstr (text, part) != NULL, "\"%s\" lacks \"%s\"", text, part);
}

void
assert_file_holds (const char *path, const void *data, gsize size)
{
  g_autofree char *content = NULL;
  gsize length;

  fail_unless (g_file_get_contents (path, &content, &length, NULL));
  fail_unless_equals_uint64 (length, size);
  fail_unless (size == 0 || memcmp (content, data, size) == 0);
}

void
assert_digest (const GstStructure *message, const void *data, gsize size)
{
  const TkBackendOptions options = { .choice = TK_BACKEND_CPU };
  TkMessage whole = { .source = tk_source_memory (data, size) };
  TkShape shape;

  tk_shape_parse (&shape, NULL, NULL);
  g_autoptr (TkBackend) backend = tk_backend_new (&shape, &options, NULL);
  fail_unless (tk_backend_hash (backend, &whole, 1, NULL));

  const TkHex expected = tk_digest_hex (&whole.digest);
  fail_unless_equals_string (gst_structure_get_string (message, "digest"), expected.text);
}
