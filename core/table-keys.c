#include "table-keys.h"

#include <string.h>

#define PRIME G_MAXINT32

/* The bytes are a polynomial, taken at a point that only this process knows. Two keys of n bytes
 * agree at no more than n points. */
static guint
hash_bytes (const guint8 *bytes, gsize size)
{
  static gsize point;
  guint64 value = 1;

  if (g_once_init_enter (&point))
    g_once_init_leave (&point, (gsize) g_random_int_range (256, PRIME));
  for (gsize i = 0; i < size; i++)
    value = (value + bytes[i]) * point % PRIME;
  return (guint) value;
}

guint
tk_str_hash (gconstpointer string)
{
  return hash_bytes (string, strlen (string));
}

guint
tk_int64_hash (gconstpointer integer)
{
  return hash_bytes (integer, sizeof (gint64));
}

guint
tk_direct_hash (gconstpointer pointer)
{
  return hash_bytes ((const guint8 *) &pointer, sizeof pointer);
}
