/* What the sink and the filter share: opening a recording, and saying how far it has come. */
#pragma once

#include "settings.h"

/* Guarded by the element's object lock. All zeros is a recording that has not started. */
typedef struct {
  const char *backend;
  char *hardware;
  guint64 segments, gpu_segments;
  guint64 rewrites;
  guint64 size;
  char *top; /* NULL until the seal */
  char *receipt;
} GstTreeKeccakProgress;

/* The read-only properties, for a progress at @offset in the instance. "stats" is no member. */
void gst_tree_keccak_progress_install (GObjectClass *klass, guint offset);
void gst_tree_keccak_progress_clear (GstTreeKeccakProgress *progress);

/* The rest take the object lock themselves. This adds to @stats, and returns it. */
GstStructure *gst_tree_keccak_progress_describe (
    GstElement *element, const GstTreeKeccakProgress *progress, GstStructure *stats);

/* Follows @event, notifies of the properties that it changes, and posts it. */
void gst_tree_keccak_progress_take (
    GstElement *element, GstTreeKeccakProgress *progress, const TkEvent *event);

/* Posts what there is to say of it, and returns NULL after an error. @set may be NULL. */
TkRecorder *gst_tree_keccak_open_recorder (GstElement *element,
    const GstTreeKeccakSettings *settings, TkSet *set, TkListener listener,
    GstTreeKeccakProgress *progress);

/* Tells @recorder if the pipeline plays, which it does once each of its sinks has had a buffer. */
void gst_tree_keccak_check_under_way (GstElement *element, TkRecorder *recorder);

/* After finishing. Posts where the old manifest is, if it has been kept. */
void gst_tree_keccak_settle_backup (GstElement *element, TkRecorder *recorder);

/* In keys.c. Loads the key for a recording, which may be part of a @set. What came through a pipe
 * is read once, and then serves each recording of @element, or of the splitmuxsink round it. */
TkKey *gst_tree_keccak_load_key (
    GstElement *element, const TkKeySource *source, TkSet *set, GError **error);
