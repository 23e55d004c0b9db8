/* Sevestre's constructions on one core without vectors, as in his paper: the top node, and the
 * reference for the kernel, with which it shares no code. Words are little-endian. */
#pragma once

#include "sevestre-launch.h"

#include <glib.h>

/* All zeros is a fresh one. */
typedef struct {
  guint32 lanes[25];
} TkSponge800;

/* @count is a multiple of the rate. */
void tk_sponge800_absorb (TkSponge800 *sponge, const guint32 *words, gsize count);

/* As tk_sevestre_launch(). */
void tk_sevestre_on_cpu (
    const TkSevestreWork *work, guint32 *data, guint64 size, guint64 first_block, guint32 *values);
