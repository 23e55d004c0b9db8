/* The pad on which the filter offers its records: a buffer for each line of the manifest, with its
 * signature. It has a task of its own, so that a slow transport never holds up the recording. */
#pragma once

#include <gst/gst.h>

#define GST_TREE_KECCAK_RECORDS "records"
#define GST_TREE_KECCAK_RECORDS_TYPE "application/x-treekeccak-manifest"

#define GST_TYPE_TREE_KECCAK_RECORDS_PAD (gst_tree_keccak_records_pad_get_type ())
G_DECLARE_FINAL_TYPE (
    GstTreeKeccakRecordsPad, gst_tree_keccak_records_pad, GST, TREE_KECCAK_RECORDS_PAD, GstPad)

/* Any thread may call these, and neither waits. */
void gst_tree_keccak_records_pad_send (GstTreeKeccakRecordsPad *pad, const char *lines);
void gst_tree_keccak_records_pad_end (GstTreeKeccakRecordsPad *pad);

/* Takes @pad, which has left its element, and deactivates it. It does not wait for a receiver that
 * has stopped reading. */
void gst_tree_keccak_records_pad_retire (GstTreeKeccakRecordsPad *pad);
