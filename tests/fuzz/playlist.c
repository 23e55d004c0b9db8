/* Playlists, and the URLs that a user types. */
#include "container/playlist.h"
#include "target.h"

int
LLVMFuzzerTestOneInput (const guint8 *data, gsize size)
{
  g_autoptr (GBytes) bytes = g_bytes_new_static (data, size);
  g_autoptr (TkInput) input = tk_input_of_bytes (bytes, "/dev/null/list.m3u8");
  g_autoptr (TkPlaylist) playlist = tk_playlist_read (input, NULL);
  g_autofree char *url = g_strndup ((const char *) data, size);
  g_autoptr (TkAddress) address = tk_is_remote (url) ? tk_address_new (url) : NULL;

  for (guint i = 0; playlist && i < playlist->files->len; i++) {
    g_autofree char *path = g_canonicalize_filename (playlist->files->pdata[i], "/folder");

    g_assert_true (g_str_has_prefix (path, "/folder/"));
  }
  g_assert_true (!address || !address->query || !strchr (address->path, '?'));
  return 0;
}
