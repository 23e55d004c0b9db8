/* Life inside splitmuxsink, which reuses one sink for all of its files or makes one for each. They
 * share a set, which the splitmuxsink holds on to. */
#pragma once

#include "common/settings.h"
#include "record/set.h"

#include <gst/gst.h>

/* A reference to the splitmuxsink round @sink, or NULL. */
GstElement *gst_tree_keccak_split_find_splitter (GstElement *sink);

/* The set that @sink's file at @location is part of, or NULL outside a splitmuxsink. */
TkSet *gst_tree_keccak_split_get_set (GstElement *sink, const char *location);

/* The latest such set, without making one; or NULL. For any thread. */
TkSet *gst_tree_keccak_split_find_set (GstElement *sink);

/* Fails where the names that the splitmuxsink round @sink will choose are sure to end the recording
 * at a later part. */
gboolean gst_tree_keccak_split_check_names (
    GstElement *sink, const GstTreeKeccakSettings *settings, GError **error);
/* Whether the input of the splitmuxsink round @sink has ended, so that it will start no more files.
 * A set whose splitmuxsink is stopped ends by itself. */
gboolean gst_tree_keccak_split_is_drained (GstElement *sink);
