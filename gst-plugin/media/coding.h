/* What caps say of a coded stream. */
#pragma once

#include "frames/canon.h"

#include <gst/gst.h>

/* Returns FALSE, and leaves @canon alone, where the stream has no canonical form. */
gboolean gst_tree_keccak_coding_configure (TkCanon *canon, const GstStructure *caps);

/* Whether @buffer only repeats what the caps say. */
gboolean gst_tree_keccak_coding_is_header (GstBuffer *buffer);
