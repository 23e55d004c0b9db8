/* The tree hash on the CPU, written once over any kernel. */
#pragma once

#include "base/digest.h"
#include "base/source.h"
#include "hash/kernels/kernel.h"

enum {
  TK_SUFFIX_LEAF,
  TK_SUFFIX_NODE,
  TK_SUFFIX_ROOT,
};

#define TK_ROOT_TRAILER_SIZE 14

/* Hashes one message after another, for one calling thread at a time. */
typedef struct _TkTree TkTree;

/* For each level, the chaining value of a subtree that has no data. */
typedef struct {
  guint8 level[TK_MAX_HEIGHT][TK_MAX_VALUE_SIZE];
} TkEmptyValues;

/* @shape must outlive the tree. */
TkTree *tk_tree_new (const TkShape *shape, const TkKernel *kernel, guint threads, GError **error);

/* Adds the bytes of @sources to the message. Returns as tk_source_read() does; after a failure the
 * message's digest means nothing. */
int tk_tree_absorb (TkTree *tree, const TkSource *sources, guint count);

void tk_tree_finish (TkTree *tree, TkDigest *digest);
void tk_tree_free (TkTree *tree);

void tk_tree_empty_values (const TkShape *shape, TkEmptyValues *empty);

/* What the root takes between its @children and its suffix, for a message of @length bytes. */
void tk_tree_root_trailer (
    const TkShape *shape, guint64 length, guint8 trailer[TK_ROOT_TRAILER_SIZE]);
void tk_tree_hash_root (const TkShape *shape, const TkKernel *kernel, const guint8 *children,
    guint64 length, TkDigest *digest);

/* In sponges.c. Ends several sponges side by side, on inputs of any lengths. */
typedef struct {
  guint count; /* from 1 to the kernel's width */
  const guint8 *data[TK_MAX_WIDTH];
  gsize size[TK_MAX_WIDTH];
  guint8 suffix; /* follows each input */
} TkSpongeInputs;

/* Absorbs @inputs into @states, pads, and writes one chaining value for each input to @values. */
void tk_sponges_finish (const TkKernel *kernel, const TkSponge *sponge, guint64 *states,
    const TkSpongeInputs *inputs, guint8 *values);

/* The same, from fresh states. */
void tk_sponges_hash (
    const TkKernel *kernel, const TkSponge *sponge, const TkSpongeInputs *inputs, guint8 *values);
