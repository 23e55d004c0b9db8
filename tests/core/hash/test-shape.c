/* The names of trees. */
#include "hash/shape.h"

#include <string.h>

static void
test_legal (void)
{
  static const struct {
    const char *name, *full;
    gsize leaves;
  } cases[] = {
    { NULL, "shake256-h6-d4-b4352", 4096 },
    { "keccak576", "keccak576-h6-d4-b4096", 4096 },
    { "turboshake128", "turboshake128-h6-d4-b5376", 4096 },
    { "shake256-h1-d2-b136", "shake256-h1-d2-b136", 2 },
    { "keccak576-h18-d2-b65536", "keccak576-h18-d2-b65536", 262144 },
    { "turboshake128-h4-d16-b65520", "turboshake128-h4-d16-b65520", 65536 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    TkShape shape;

    g_assert_true (tk_shape_parse (&shape, cases[i].name, NULL));
    g_assert_cmpstr (shape.name, ==, cases[i].full);
    g_assert_cmpuint (shape.leaves, ==, cases[i].leaves);
  }
}

static void
test_illegal (void)
{
  static const char *const cases[][2] = {
    { "", "sponge must be" },
    { "sha256", "sponge must be" },
    { "SHAKE256", "sponge must be" },
    { "shake256-", "SPONGE-hH-dD-bB" },
    { "shake256-h6-d4", "SPONGE-hH-dD-bB" },
    { "shake256-d4-h6-b4352", "SPONGE-hH-dD-bB" },
    { "shake256-h06-d4-b4352", "SPONGE-hH-dD-bB" },
    { "shake256-h+6-d4-b4352", "SPONGE-hH-dD-bB" },
    { "shake256-h6-d4-b4352 ", "SPONGE-hH-dD-bB" },
    { "shake256-h0-d4-b4352", "at least 1" },
    { "shake256-h6-d3-b4352", "2, 4, 8 or 16" },
    { "shake256-h6-d4294967300-b4352", "2, 4, 8 or 16" },
    { "shake256-h6-d4-b0", "multiple of 136" },
    { "shake256-h6-d4-b4096", "multiple of 136" },
    { "keccak576-h6-d4-b65664", "at most 65536" },
    { "shake256-h19-d2-b136", "262144 leaves" },
    { "shake256-h5-d16-b136", "262144 leaves" },
    { "shake256-h99999999999999999999-d16-b136", "262144 leaves" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GError) error = NULL;
    TkShape shape;

    g_assert_false (tk_shape_parse (&shape, cases[i][0], &error));
    g_assert_error (error, TK_ERROR, TK_ERROR_INVALID);
    g_assert_nonnull (strstr (error->message, cases[i][1]));
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/shape/legal", test_legal);
  g_test_add_func ("/shape/illegal", test_illegal);
  return g_test_run ();
}
