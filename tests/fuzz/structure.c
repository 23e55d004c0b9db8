/* The walks of containers. The input's first byte picks the walk, and the rest is the file. */
#include "container/structure.h"
#include "target.h"

#include <unistd.h>

static void
check (const TkStructure *structure, guint64 size)
{
  g_assert_cmpuint (structure->doubts->len, <=, TK_MAX_DOUBTS);
  for (guint i = 0; i < structure->doubts->len; i++) {
    const TkDoubt *doubt = &g_array_index (structure->doubts, TkDoubt, i);

    g_assert_true (g_str_is_ascii (doubt->cause) && !strpbrk (doubt->cause, "\n\033"));
    g_assert_cmpuint (doubt->bytes.offset, <=, TK_MAX_INTEGER);
    g_assert_cmpuint (doubt->bytes.size, <=, TK_MAX_INTEGER);
  }

  /* Without a doubt, no track has more than the file. */
  for (guint i = 0; structure->doubts->len == 0 && i < structure->tracks->len; i++) {
    const TkDeclaredTrack *track = structure->tracks->pdata[i];

    g_assert_true (track->size == TK_UNKNOWN_SIZE || track->size <= size);
  }
}

int
LLVMFuzzerTestOneInput (const guint8 *data, gsize size)
{
  static const char *const names[] = { "avi", "flv", "ivf", "matroska", "mov", "mpegts", "nut",
    "ogg", "wav" };

  if (size == 0)
    return 0;

  const int fd = target_open (data + 1, size - 1);
  g_autofree char *path = g_strdup_printf ("/proc/self/fd/%d", fd);
  g_autoptr (TkInput) input = tk_input_open (path, NULL, NULL);
  g_autoptr (TkStructure) structure =
      tk_structure_read (input, names[data[0] % G_N_ELEMENTS (names)], NULL);

  check (structure, size - 1);
  close (fd);
  return 0;
}
