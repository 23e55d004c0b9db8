#include "sum.h"

#include "base/lines.h"
#include "command.h"

#include <inttypes.h>

#define HEX_LENGTH ((gsize) 2 * TK_DIGEST_SIZE)
#define MAX_COMPLAINTS 10

static const char special[] = "\\\n\r";
static const char letters[] = "\\nr";

char *
tk_sum_list_line (const char *before, const char *path, const char *after)
{
  GString *line = g_string_new (strpbrk (path, special) ? "\\" : "");

  g_string_append (line, before);
  for (; *path; path++) {
    const char *found = strchr (special, *path);

    if (found)
      g_string_append_c (line, '\\');
    g_string_append_c (line, found ? letters[found - special] : *path);
  }
  return g_string_free (g_string_append (line, after), FALSE);
}

static char *
unescape (const char *text)
{
  g_autoptr (GString) path = g_string_new (NULL);

  for (; *text; text++) {
    const char *found = *text == '\\' && text[1] ? strchr (letters, text[1]) : NULL;

    if (*text == '\\' && !found)
      return NULL;
    g_string_append_c (path, found ? special[found - letters] : *text);
    text += found != NULL;
  }
  return g_strdup (path->str);
}

static gboolean
take_line (TkSumList *list, const char *text)
{
  const gboolean escaped = *text == '\\';
  const char *hex = text + escaped;
  g_autofree char *digits = g_strndup (hex, HEX_LENGTH);
  TkDigest digest;

  if (!tk_digest_from_typed (&digest, digits) || !strchr (" \t", hex[HEX_LENGTH]) ||
      !hex[HEX_LENGTH])
    return FALSE;

  /* The second separator is a space, or the star of a list that was made on Windows. */
  const char *name = hex + HEX_LENGTH + 1;
  name += *name == ' ' || *name == '*';

  char *path = !*name ? NULL : escaped ? unescape (name) : g_strdup (name);
  if (path) {
    g_ptr_array_add (list->paths, path);
    g_array_append_val (list->digests, digest);
  }
  return path != NULL;
}

static gboolean
holds_inner_cr (TkTextLine line)
{
  tk_text_line_trim (&line);
  return memchr (line.text, '\r', line.size) != NULL;
}

gboolean
tk_sum_list_read (TkSumList *list, const char *typed, GError **error)
{
  g_autoptr (TkAddress) address = tk_address_new (typed);
  const char *path = address->path;
  g_autoptr (TkInput) input = tk_input_open_stream (path, NULL, error);

  if (!input)
    return FALSE;

  const guint before = list->digests->len;
  g_autoptr (TkLines) lines = tk_lines_new (input);
  g_autoptr (GError) failure = NULL;
  TkTextLine line;

  while (tk_lines_next (lines, &line, &failure)) {
    if (line.too_long) {
      tk_fail (&failure, TK_ERROR_INVALID, "It has a line of over 1 MiB");
      break;
    }
    const char *text = line.text + strspn (line.text, " \t\r");
    const gboolean has_nul = strlen (line.text) != line.size;
    /* A CR in a name is escaped, so this one ends a line, and the rest must not go unchecked. */
    const gboolean has_cr = holds_inner_cr (line);

    if (!has_nul && !has_cr && (!*text || *text == '#' || take_line (list, text)))
      continue;
    if (++list->malformed <= MAX_COMPLAINTS)
      tk_complain ("Line %" PRIu64 " of \"%s\" %s", line.number, path,
          has_cr ? "goes on after a CR alone; lines end in LF or CRLF"
                 : "is not a digest and a name");
  }

  if (!failure && list->digests->len > before)
    return TRUE;
  return tk_fail (error, TK_ERROR_READ, "Cannot use the list \"%s\": %s", path,
      failure ? failure->message : "It has no digests");
}
