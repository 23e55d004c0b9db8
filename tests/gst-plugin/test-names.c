/* Paths that gst-launch-1.0 cannot pass on, since its syntax is UTF-8, and other odd ones. */
#include "rig.h"

#include <glib/gstdio.h>
#include <locale.h>

static const char *const names[] = {
  " two  words ",
  "Doe, J.",
  "new\nline",
  "-",
  "visite é 診察 🎥",
  "latin-\xe9",
  "%s%n",
};

/* Each name in turn, under C and under C.UTF-8. */
static const char *
pick_name (int number)
{
  fail_unless (setlocale (LC_ALL, number % 2 ? "C" : "C.UTF-8") != NULL);
  return names[number / 2];
}

GST_START_TEST (test_records_to_any_name)
{
  const char *name = pick_name (__i__);
  g_autoptr (Rig) rig = rig_new ("segment-size=1000", TRUE);

  fail_unless_equals_int (g_chdir (rig->folder), 0);
  g_object_set (rig->sink, "location", name, NULL);
  g_free (rig->path);
  g_free (rig->manifest);
  rig->path = g_build_filename (rig->folder, name, NULL);
  rig->manifest = g_strconcat (rig->path, ".tkm", NULL);

  rig_start (rig, NULL);
  fail_unless_equals_int (rig_push (rig, rig_buffer (2500)), GST_FLOW_OK);
  gst_structure_free (rig_finish (rig));
  fail_unless_equals_string (rig_verdict (rig), "intact");
}
GST_END_TEST

GST_START_TEST (test_error_names_any_path_in_utf8)
{
  g_autofree char *path = g_build_filename ("/nonexistent", pick_name (__i__), NULL);
  g_autofree char *shown = g_utf8_make_valid (path, -1);
  g_autoptr (Rig) rig = rig_new ("", TRUE);

  g_object_set (rig->sink, "location", path, NULL);
  fail_if (gst_element_set_state (rig->sink, GST_STATE_PAUSED) != GST_STATE_CHANGE_FAILURE);

  g_autoptr (GError) error = rig_wait_for_error (rig->bus);
  assert_contains (error->message, shown);
}
GST_END_TEST

static Suite *
names_suite (void)
{
  Suite *suite = suite_create ("names");
  TCase *cases = tcase_create ("location");

  suite_add_tcase (suite, cases);
  tcase_add_loop_test (cases, test_records_to_any_name, 0, 2 * G_N_ELEMENTS (names));
  tcase_add_loop_test (cases, test_error_names_any_path_in_utf8, 0, 2 * G_N_ELEMENTS (names));
  return suite;
}

GST_CHECK_MAIN (names)
