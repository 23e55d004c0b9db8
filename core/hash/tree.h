/* The tree hash on the CPU, written once over any kernel. */
#pragma once

#include "digest.h"
#include "hash/source.h"
#include "kernels/kernel.h"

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
