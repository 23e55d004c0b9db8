#pragma once

#include <gst/base/gstbasesink.h>

G_BEGIN_DECLS

#define GST_TYPE_TREE_KECCAK_SINK (gst_tree_keccak_sink_get_type ())
G_DECLARE_FINAL_TYPE (GstTreeKeccakSink, gst_tree_keccak_sink, GST, TREE_KECCAK_SINK, GstBaseSink)

GST_ELEMENT_REGISTER_DECLARE (treekeccaksink);

G_END_DECLS
