/* The elements of the plugin, and its debug category. */
#pragma once

#include <gst/gst.h>

GST_ELEMENT_REGISTER_DECLARE (treekeccak);
GST_ELEMENT_REGISTER_DECLARE (treekeccaksink);
GST_ELEMENT_REGISTER_DECLARE (treekeccakverify);

GST_DEBUG_CATEGORY_EXTERN (gst_tree_keccak_debug);
#define GST_CAT_DEFAULT gst_tree_keccak_debug
