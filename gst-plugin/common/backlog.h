/* A thread that works through buffers and events after they have been passed on. */
#pragma once

#include <gst/gst.h>

typedef struct {
  /* Called from the thread. @item is a buffer, a list of them or an event, and is only lent. */
  void (*take) (guint track, GstMiniObject *item, gpointer data);
  /* A few times a second. */
  void (*tick) (gpointer data);
  gpointer data;
} GstTreeKeccakWork;

typedef struct _GstTreeKeccakBacklog GstTreeKeccakBacklog;

GstTreeKeccakBacklog *gst_tree_keccak_backlog_new (const GstTreeKeccakWork *work, GError **error);

/* Takes @item. It waits only while the thread is far behind, since nothing may be dropped. */
void gst_tree_keccak_backlog_add (GstTreeKeccakBacklog *backlog, guint track, GstMiniObject *item);

/* Waits until all is done. */
void gst_tree_keccak_backlog_free (GstTreeKeccakBacklog *backlog);
