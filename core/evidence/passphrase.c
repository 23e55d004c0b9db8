#include "evidence/passphrase.h"

#include "base/error.h"

#include <errno.h>

void
tk_passphrase_clear (TkPassphrase *passphrase)
{
  OPENSSL_cleanse (passphrase->text, sizeof passphrase->text);
}

FILE *
tk_secret_open (const char *path)
{
  FILE *file = fopen (path, "re");

  if (file)
    (void) setvbuf (file, NULL, _IONBF, 0);
  return file;
}

/* What does not fit libcrypto's buffer is left out, as the openssl program leaves it out. */
static void
read_first_line (TkPassphrase *passphrase, FILE *file)
{
  gboolean has_ended = FALSE;

  for (gsize i = 0; i < sizeof passphrase->text - 1; i++) {
    const int byte = getc (file);

    if (byte == EOF || byte == '\n')
      return;
    has_ended |= byte == '\r';
    if (!has_ended)
      passphrase->text[passphrase->size++] = (char) byte;
  }
}

/* The path is not repeated, since someone may have put the passphrase itself there. */
gboolean
tk_passphrase_find (TkPassphrase *passphrase, const char *path, GError **error)
{
  const char *from_environment = g_getenv ("TREEKECCAK_PASSPHRASE");

  if (!path)
    path = g_getenv ("TREEKECCAK_PASSPHRASE_FILE");
  if (!path) {
    g_strlcpy (passphrase->text, from_environment ? from_environment : "", sizeof passphrase->text);
    passphrase->size = strlen (passphrase->text);
    return TRUE;
  }

  FILE *file = tk_secret_open (path);
  if (file)
    read_first_line (passphrase, file);

  const char *fault = !file || ferror (file) ? g_strerror (errno)
      : passphrase->size == 0                ? "Its first line is empty"
                                             : NULL;
  if (file)
    (void) fclose (file);
  return !fault || tk_fail (error, TK_ERROR_INVALID, "Cannot use the passphrase file: %s", fault);
}

#define UNTYPED(what) \
  "The passphrase " what ", which nobody types; save it as UTF-8 without a byte-order mark"

const char *
tk_passphrase_find_untyped (const TkPassphrase *passphrase)
{
  static const char *const marks[] = { "\xef\xbb\xbf", "\xff\xfe", "\xfe\xff" };

  for (gsize i = 0; i < G_N_ELEMENTS (marks); i++)
    if (g_str_has_prefix (passphrase->text, marks[i]))
      return UNTYPED ("starts with a byte-order mark");
  return strlen (passphrase->text) < passphrase->size ? UNTYPED ("holds a NUL byte") : NULL;
}

int
tk_passphrase_give (char *buffer, int size, int writing, void *data)
{
  TkPassphrase *passphrase = data;

  passphrase->asked = TRUE;
  if (passphrase->size == 0 || passphrase->size > (gsize) size)
    return -1;
  memcpy (buffer, passphrase->text, passphrase->size);
  return (int) passphrase->size;
}
