#pragma once

#include "relay.h"

G_BEGIN_DECLS

#define GST_TYPE_TREE_KECCAK (gst_tree_keccak_get_type ())
G_DECLARE_FINAL_TYPE (GstTreeKeccak, gst_tree_keccak, GST, TREE_KECCAK, GstTreeKeccakRelay)

GST_ELEMENT_REGISTER_DECLARE (treekeccak);

G_END_DECLS
