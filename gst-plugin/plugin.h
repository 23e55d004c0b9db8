/* What the plugin registers: its tags, its meta, its elements and its debug category. */
#pragma once

#include <gst/gst.h>

#define GST_TAG_TREE_KECCAK_SEGMENT_HASH "treekeccak-segment-hash"
#define GST_TAG_TREE_KECCAK_TOP_HASH "treekeccak-top-hash"
#define GST_TREE_KECCAK_META "GstTreeKeccakMeta"

GST_ELEMENT_REGISTER_DECLARE (treekeccak);
GST_ELEMENT_REGISTER_DECLARE (treekeccaksink);
GST_ELEMENT_REGISTER_DECLARE (treekeccakverify);

GST_DEBUG_CATEGORY_EXTERN (gst_tree_keccak_debug);
#define GST_CAT_DEFAULT gst_tree_keccak_debug
