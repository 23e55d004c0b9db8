/* A sink in a GstHarness, with a bus and a folder of its own. */
#pragma once

#include <gst/check/gstcheck.h>
#include <gst/check/gstharness.h>

#define PATIENCE (60 * GST_SECOND)

typedef struct {
  GstHarness *harness;
  GstElement *sink;
  GstBus *bus;
  char *folder;
  char *path;     /* "recording" in the folder */
  char *manifest; /* and its manifest */

  GByteArray *model; /* the file that filesink would write */
  gsize position;
} Rig;

/* Sets the harness up in NULL. @properties is as in gst-launch-1.0. Under
 * TREEKECCAK_REQUIRE_GPU=1 the sink hashes on the GPU, or fails. */
Rig *rig_new (const char *properties, gboolean with_location);

/* Goes to PLAYING and opens a stream, in time with @caps, or in bytes without. */
void rig_start (Rig *rig, const char *caps);

void rig_free (Rig *rig);

/* Random bytes that differ with every call. */
GstBuffer *rig_buffer (gsize size);

/* Takes @buffer. */
GstFlowReturn rig_push (Rig *rig, GstBuffer *buffer);
void rig_seek (Rig *rig, gsize offset);

/* Wait for a message, and drop those before it. */
GstStructure *rig_wait (GstBus *bus, const char *name);
GError *rig_wait_for_error (GstBus *bus);

guint64 rig_field (const GstStructure *message, const char *name);

/* Sends EOS, and returns the seal. */
GstStructure *rig_finish (Rig *rig);

/* The verdict on the model's bytes. With a location, the file must hold just those. */
const char *rig_verdict (Rig *rig);

guint rig_count_lines (Rig *rig, const char *type);

void assert_contains (const char *text, const char *part);
void assert_file_holds (const char *path, const void *data, gsize size);
void assert_digest (const GstStructure *message, const void *data, gsize size);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Rig, rig_free)

/* The verdict on the file and the manifest as they are. */
const char *rig_verify (const Rig *rig);
