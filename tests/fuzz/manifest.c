/* The manifest reader, and the line reader below it.
 *
 * A mutation would break the chain, and a broken manifest promises little. So PREV in a line stands
 * for the receipt of the line before it. */
#include "manifest/parser.h"
#include "manifest/reader.h"
#include "target.h"

#include <string.h>

/* Returns the text, and the receipt of its middle line in @middle. */
static GString *
chain (const char *data, gsize size, TkDigest *middle)
{
  TkShake *shake = tk_shake_new ();
  GString *text = g_string_new (NULL);
  TkDigest receipt = { { 0 } };

  for (gsize at = 0, length; at < size; at += length) {
    const char *line = data + at, *newline = memchr (line, '\n', size - at);
    const gsize start = text->len;

    length = newline ? (gsize) (newline - line) + 1 : size - at;
    g_string_append_len (text, line, (gssize) length);

    const char *mark = memmem (line, length, "PREV", 4);
    if (mark) {
      const gssize place = (gssize) start + (mark - line);

      g_string_insert (g_string_erase (text, place, 4), place, tk_digest_hex (&receipt).text);
    }
    tk_shake_update (shake, text->str + start, text->len - start - (newline != NULL));
    g_assert_true (tk_shake_finish (shake, &receipt, NULL));
    if (at <= size / 2)
      *middle = receipt;
  }
  tk_shake_free (shake);
  return text;
}

static TkManifest *
read_text (const GString *text, const TkDigest *expected)
{
  g_autoptr (GInputStream) stream =
      g_memory_input_stream_new_from_data (text->str, (gssize) text->len, NULL);
  g_autoptr (TkInput) input = tk_input_new (stream, "case", NULL);
  g_autoptr (GError) error = NULL;
  TkManifest *manifest = tk_manifest_read (input, expected, 1, &error);

  g_assert_true ((manifest == NULL) == (error != NULL));

  /* A folder's manifests are looked at in this way too. */

  g_autoptr (json_t) first = tk_parse_first_line (input);
  g_assert_true (!first || json_is_object (first));

  return manifest;
}

/* The verifier indexes and adds by these without looking. */
static void
check_bounds (const TkManifest *manifest)
{
  for (guint i = 0; i < manifest->segments->len; i++) {
    const TkSegment *segment = &g_array_index (manifest->segments, TkSegment, i);

    g_assert_true (segment->size >= 1 && segment->size <= TK_MAX_SEGMENT_SIZE);
    g_assert_cmpuint (segment->offset, <=, TK_MAX_INTEGER);
    g_assert_true ((segment->time.start == TK_NO_TIME) == (segment->time.end == TK_NO_TIME));
  }
  g_assert_cmpuint (manifest->sought.segments, <=, manifest->segments->len);
  g_assert_cmpuint (manifest->sought.rewrites, <=, manifest->rewrites->len);
  g_assert_true (!manifest->sought.is_rewriting || manifest->sought.rewrites > 0);
  for (guint i = 0; i < manifest->rewrites->len; i++)
    g_assert_cmpuint (g_array_index (manifest->rewrites, TkListedRewrite, i).position, <,
        manifest->segments->len);
}

/* Without a fault, no byte of the file is left out. */
static void
check_tiling (const TkManifest *manifest)
{
  guint64 end = 0;

  g_assert_false (manifest->shape_guessed);
  for (guint i = 0; i < manifest->segments->len; i++) {
    const TkSegment *segment = &g_array_index (manifest->segments, TkSegment, i);

    g_assert_cmpuint (segment->index, ==, i);
    g_assert_cmpuint (segment->offset, ==, end);
    end += segment->size;
  }
  g_assert_true (!manifest->sealed || (manifest->top_agrees && manifest->seal.size == end));
}

/* As Notepad's "Unicode big endian". NULL where an editor would not see plain UTF-8 in @text. */
static GString *
save_as_utf16 (const GString *text)
{
  if (!g_utf8_validate_len (text->str, text->len, NULL) || (guchar) text->str[0] >= 0x80)
    return NULL;

  g_autofree gunichar2 *units = g_utf8_to_utf16 (text->str, -1, NULL, NULL, NULL);
  GString *saved = g_string_new ("\xfe\xff");

  for (const gunichar2 *unit = units; *unit; unit++) {
    if (*unit == '\n')
      g_string_append_len (saved, "\0\r", 2);
    g_string_append_c (saved, (char) (*unit >> 8));
    g_string_append_c (saved, (char) *unit);
  }
  return saved;
}

static void
check_alike (const TkManifest *a, const TkManifest *b)
{
  g_assert_true ((a == NULL) == (b == NULL));
  if (!a || !b)
    return;
  g_assert_cmpuint (a->faults.total, ==, b->faults.total);
  g_assert_cmpuint (a->notes.total, ==, b->notes.total);
  g_assert_cmpuint (a->segments->len, ==, b->segments->len);
  g_assert_true (tk_digest_equal (&a->receipt, &b->receipt));
}

int
LLVMFuzzerTestOneInput (const guint8 *data, gsize size)
{
  TkDigest expected = { { 0 } };
  g_autoptr (GString) text = chain ((const char *) data, size, &expected);
  g_autoptr (GString) saved = save_as_utf16 (text);
  g_autoptr (TkManifest) manifest = read_text (text, &expected);

  if (manifest)
    check_bounds (manifest);
  if (manifest && !manifest->refusal && manifest->faults.total == 0 &&
      manifest->covers == TK_COVERS_FILE)
    check_tiling (manifest);

  if (saved) {
    g_autoptr (TkManifest) again = read_text (saved, &expected);

    check_alike (manifest, again);
  }
  return 0;
}
