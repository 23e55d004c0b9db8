/* What a fuzz target is, for libFuzzer and for replay.c. A target aborts where a promise fails. */
#pragma once

#include <glib.h>

int LLVMFuzzerTestOneInput (const guint8 *data, gsize size);

/* A file that holds @data, open at its start. The caller closes it. */
int target_open (const void *data, gsize size);
