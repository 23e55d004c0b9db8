#include "hash/shape.h"

static const TkSponge sponges[] = {
  { TK_SPONGE_SHAKE256, "shake256", 136, 64, 0x1F, 4352 },
  { TK_SPONGE_KECCAK576, "keccak576", 128, 64, 0x01, 4096 },
  { TK_SPONGE_TURBOSHAKE128, "turboshake128", 168, 32, 0x1F, 5376 },
};

const TkSponge *
tk_shape_find_sponge (const char *name)
{
  const gsize length = strcspn (name, "-");

  for (gsize i = 0; i < G_N_ELEMENTS (sponges); i++)
    if (strlen (sponges[i].name) == length && memcmp (sponges[i].name, name, length) == 0)
      return &sponges[i];
  return NULL;
}

/* Reads "-" @letter and a plain decimal. A huge one saturates, for the range checks to refuse. */
static gboolean
read_parameter (const char **text, char letter, guint *value)
{
  const char *at = *text;
  char *end;

  if (at[0] != '-' || at[1] != letter || !g_ascii_isdigit (at[2]))
    return FALSE;
  if (at[2] == '0' && g_ascii_isdigit (at[3]))
    return FALSE;

  const guint64 number = g_ascii_strtoull (at + 2, &end, 10);
  *value = (guint) MIN (number, G_MAXUINT);
  *text = end;
  return TRUE;
}

/* Returns what is wrong with @name, or NULL. */
static char *
fill_shape (TkShape *shape, const char *name)
{
  const TkSponge *sponge = tk_shape_find_sponge (name);

  if (!sponge)
    return g_strdup ("the sponge must be shake256, keccak576 or turboshake128");

  const char *rest = name + strlen (sponge->name);
  guint height = 6, degree = 4, block_size = (guint) sponge->default_block_size;

  if (*rest &&
      !(read_parameter (&rest, 'h', &height) && read_parameter (&rest, 'd', &degree) &&
          read_parameter (&rest, 'b', &block_size) && !*rest))
    return g_strdup ("write a bare sponge or SPONGE-hH-dD-bB, as in shake256-h6-d4-b4352");
  if (degree != 2 && degree != 4 && degree != 8 && degree != 16)
    return g_strdup ("the degree D must be 2, 4, 8 or 16");
  if (height < 1)
    return g_strdup ("the height H must be at least 1");
  if (block_size == 0 || block_size > TK_MAX_BLOCK_SIZE || block_size % sponge->rate != 0)
    return g_strdup_printf ("the block size B must be a positive multiple of %zu, at most %d",
        sponge->rate, TK_MAX_BLOCK_SIZE);

  gsize leaves = 1;
  for (guint level = 0; level < height && leaves <= TK_MAX_LEAVES; level++)
    leaves *= degree;
  if (leaves > TK_MAX_LEAVES)
    return g_strdup_printf ("it would have more than %d leaves", TK_MAX_LEAVES);

  *shape = (TkShape){ sponge, height, degree, block_size, leaves, "" };
  g_snprintf (
      shape->name, sizeof shape->name, "%s-h%u-d%u-b%u", sponge->name, height, degree, block_size);
  return NULL;
}

gboolean
tk_shape_parse (TkShape *shape, const char *name, GError **error)
{
  g_autofree char *fault = fill_shape (shape, name ? name : TK_DEFAULT_TREE);

  if (fault)
    tk_fail (error, TK_ERROR_INVALID, "\"%s\" is not a legal tree: %s", name, fault);
  return !fault;
}
