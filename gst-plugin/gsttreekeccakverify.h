#pragma once

#include "relay.h"

G_BEGIN_DECLS

#define GST_TYPE_TREE_KECCAK_VERIFY (gst_tree_keccak_verify_get_type ())
G_DECLARE_FINAL_TYPE (
    GstTreeKeccakVerify, gst_tree_keccak_verify, GST, TREE_KECCAK_VERIFY, GstTreeKeccakRelay)

GST_ELEMENT_REGISTER_DECLARE (treekeccakverify);

G_END_DECLS
