/* What a watcher finds, as the fields of messages. */
#pragma once

#include "live/watcher.h"

#include <gst/gst.h>

GstStructure *gst_tree_keccak_describe_verdict (const TkWatchVerdict *verdict);

/* @is_trusted: the records were held to trusted keys. */
GstStructure *gst_tree_keccak_describe_summary (const TkWatchSummary *summary, gboolean is_trusted);

/* "segment 7 of track 0 is modified", to go into a sentence. */
char *gst_tree_keccak_word_verdict (const TkWatchVerdict *verdict);
