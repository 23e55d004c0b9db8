/* The parameters of a tree, and their names: SPONGE-hH-dD-bB. See docs/format.md. */
#pragma once

#include "base/error.h"

#define TK_DEFAULT_TREE "shake256"

#define TK_MAX_LEAVES 262144
#define TK_MAX_HEIGHT 18
#define TK_MAX_DEGREE 16
#define TK_MAX_BLOCK_SIZE 65536
#define TK_MAX_RATE 168
#define TK_MAX_VALUE_SIZE 64

typedef enum {
  TK_SPONGE_SHAKE256,
  TK_SPONGE_KECCAK576,
  TK_SPONGE_TURBOSHAKE128,
} TkSpongeId;

/* All sizes are bytes. */
typedef struct {
  TkSpongeId id;
  const char *name;
  gsize rate;
  gsize value_size; /* of a chaining value */
  guint8 first_pad;
  gsize default_block_size;
} TkSponge;

typedef struct {
  const TkSponge *sponge;
  guint height;
  guint degree;
  gsize block_size;
  gsize leaves;
  char name[40]; /* the full name */
} TkShape;

/* @name is a full name, a bare sponge, or NULL for the default. */
gboolean tk_shape_parse (TkShape *shape, const char *name, GError **error);

/* The sponge that @name starts with, or NULL, whatever the rest of the name is like. */
const TkSponge *tk_shape_find_sponge (const char *name);
