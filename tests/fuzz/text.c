/* What people type: times, sizes, tree names and hashes. And what is printed of any text. */
#include "base/digest.h"
#include "base/words.h"
#include "hash/shape.h"
#include "process/terminal.h"
#include "target.h"

#include <string.h>

static void
check_time (const char *text)
{
  gint64 time, again;

  if (!tk_words_parse_time (text, &time))
    return;
  g_assert_cmpint (time, >=, 0);

  /* Rounding up may give the hours a digit more than can be typed. */
  const TkWords words = tk_words_time (time);
  if (strcspn (words.text, ":") <= 8) {
    g_assert_true (tk_words_parse_time (words.text, &again));
    g_assert_cmpint (ABS (again - time), <=, G_USEC_PER_SEC / 20 + (time >> 50));
  }
}

static void
check_size (const char *text)
{
  guint64 size;
  char *unit;

  if (!tk_words_parse_size (text, &size))
    return;

  g_autofree char *digits = g_strndup (text, strspn (text, "0123456789"));
  double exact = g_ascii_strtod (digits, &unit);
  const char letter = g_ascii_toupper (text[unit - digits]);

  exact *= letter == 'G' ? 1 << 30 : letter == 'M' ? 1 << 20 : letter == 'K' ? 1 << 10 : 1;
  g_assert_cmpfloat (exact, ==, (double) size);
}

static void
check_tree (const char *text)
{
  g_autoptr (GError) error = NULL;
  TkShape shape;

  if (!tk_shape_parse (&shape, text, &error)) {
    g_assert_nonnull (error);
    return;
  }
  g_assert_true (g_str_equal (text, shape.name) || g_str_equal (text, shape.sponge->name));
  g_assert_true (shape.height >= 1 && shape.height <= TK_MAX_HEIGHT);
  g_assert_true (shape.leaves <= TK_MAX_LEAVES && shape.degree <= TK_MAX_DEGREE);
  g_assert_true (shape.block_size > 0 && shape.block_size <= TK_MAX_BLOCK_SIZE);
  g_assert_cmpuint (shape.block_size % shape.sponge->rate, ==, 0);
}

static void
check_hash (const char *text)
{
  g_autoptr (GString) digits = g_string_new (NULL);
  TkDigest digest;

  if (!tk_digest_from_typed (&digest, text))
    return;
  for (; *text; text++)
    if (g_ascii_isgraph (*text))
      g_string_append_c (digits, g_ascii_tolower (*text));

  const TkHex hex = tk_digest_hex (&digest);
  g_assert_cmpstr (digits->str, ==, hex.text);
}

static void
check_printing (const char *text)
{
  g_autofree char *safe = tk_escape (text);
  g_autoptr (json_t) string = tk_json_text (text);

  g_assert_true (g_utf8_validate (safe, -1, NULL));
  for (const char *at = safe; *at; at = g_utf8_next_char (at))
    g_assert_false (g_unichar_iscntrl (g_utf8_get_char (at)));
  g_assert_true (json_is_string (string));
}

int
LLVMFuzzerTestOneInput (const guint8 *data, gsize size)
{
  g_autofree char *padded = g_strndup ((const char *) data, size);
  g_autofree char *text = g_strdup (padded);

  check_time (text);
  check_size (text);
  check_tree (text);
  check_hash (text);
  check_printing (text);
  return 0;
}
