/* A recorder's events, as messages and tags on the bus. */
#pragma once

#include "plugin.h"
#include "record/recorder.h"
#include "verify/live/watcher.h"

/* The fields of the message about a segment or its rewrite. */
GstStructure *gst_tree_keccak_describe_segment (const char *name, const TkEvent *event);

/* As an element message. Takes @fields. */
void gst_tree_keccak_post_fields (GstElement *element, GstStructure *fields);
void gst_tree_keccak_post_event (GstElement *element, const TkEvent *event);

/* For an error of core, while @element is @starting or later. */
void gst_tree_keccak_post_error (GstElement *element, const GError *error, gboolean starting);

/* For an error in the stream. */
void gst_tree_keccak_post_stream_error (GstElement *element, const GError *error);

/* An info message on the back end that was chosen, and on why it is not the GPU. */
void gst_tree_keccak_post_backend (GstElement *element, const TkBackend *backend);

/* In verdicts.c. What a watcher finds, as the fields of messages. */
GstStructure *gst_tree_keccak_describe_verdict (const TkWatchVerdict *verdict);

/* @is_trusted: the records were held to trusted keys. */
GstStructure *gst_tree_keccak_describe_summary (const TkWatchSummary *summary, gboolean is_trusted);

/* "segment 7 of track 0 is modified", to go into a sentence. */
char *gst_tree_keccak_word_verdict (const TkWatchVerdict *verdict);
