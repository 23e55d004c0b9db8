/* The lists of `sum --check`. The input is read as a list, and is then taken for a file's name. */
#include "base/lines.h"
#include "command/command.h"
#include "command/sum.h"
#include "target.h"

#include <string.h>
#include <unistd.h>

/* In place of the command's, which would flood the terminal. */
int
tk_complain_of_usage (const TkCommand *command, const char *format, ...)
{
  return TK_EXIT_TROUBLE;
}

static void
list_free (TkSumList *list)
{
  g_ptr_array_unref (list->paths);
  g_array_unref (list->digests);
  g_free (list);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkSumList, list_free)

static TkSumList *
read_list (const void *data, gsize size)
{
  const int fd = target_open (data, size);
  g_autofree char *path = g_strdup_printf ("/proc/self/fd/%d", fd);
  g_autoptr (GError) error = NULL;
  TkSumList *list = TK_NEW (TkSumList, g_ptr_array_new_with_free_func (g_free),
      g_array_new (FALSE, FALSE, sizeof (TkDigest)));
  const gboolean usable = tk_sum_list_read (list, path, &error);

  g_assert_true (usable == (error == NULL));
  g_assert_true (!usable || list->digests->len > 0);
  g_assert_cmpuint (list->paths->len, ==, list->digests->len);
  close (fd);
  return list;
}

static void
check_round_trip (const char *name)
{
  const TkDigest digest = { { 0xAB, 0xCD } };
  g_autofree char *before = g_strconcat (tk_digest_hex (&digest).text, "  ", NULL);
  g_autofree char *line = tk_sum_list_line (before, name, "\n");
  g_autoptr (TkSumList) list = read_list (line, strlen (line));

  g_assert_cmpuint (list->digests->len, ==, 1);
  g_assert_cmpuint (list->malformed, ==, 0);
  g_assert_cmpstr (list->paths->pdata[0], ==, name);
  g_assert_true (tk_digest_equal (&g_array_index (list->digests, TkDigest, 0), &digest));
}

int
LLVMFuzzerTestOneInput (const guint8 *data, gsize size)
{
  g_autoptr (TkSumList) list = read_list (data, size);
  g_autofree char *name = g_strndup ((const char *) data, MIN (size, TK_MAX_LINE_SIZE / 4));

  for (guint i = 0; i < list->digests->len; i++)
    g_assert_cmpstr (list->paths->pdata[i], !=, "");
  if (*name)
    check_round_trip (name);
  return 0;
}
