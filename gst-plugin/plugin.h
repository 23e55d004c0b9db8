/* The debug category of the whole plugin. */
#pragma once

#include <gst/gst.h>

GST_DEBUG_CATEGORY_EXTERN (gst_tree_keccak_debug);
#define GST_CAT_DEFAULT gst_tree_keccak_debug
