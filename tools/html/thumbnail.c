#include "thumbnail.h"

#include <stdio.h>
#include <sys/wait.h>

#define MAX_SIZE ((gsize) 256 * 1024)

gboolean
tk_thumbnail_is_available (void)
{
  g_autofree char *program = g_find_program_in_path ("ffmpeg");

  return program != NULL;
}

char *
tk_thumbnail_take (const char *path, gint64 microseconds)
{
  g_autofree char *url = g_strconcat ("file:", path, NULL);
  g_autofree char *time = g_strdup_printf ("%" G_GINT64_FORMAT "us", microseconds);
  /* The lists keep it from taking the file for a playlist, and opening what that names. */
  const char *argv[] = { "ffmpeg", "-nostdin", "-v", "quiet", "-timelimit", "20",
    "-protocol_whitelist", "file", "-format_whitelist", "matroska,mov,mpegts,flv,avi,ogg", "-ss",
    time, "-i", url, "-map", "0:v:0", "-frames:v", "1", "-vf",
    "scale=240:180:force_original_aspect_ratio=decrease", "-f", "mjpeg", "-", NULL };
  GPid child;
  int fd;

  if (!g_spawn_async_with_pipes (NULL, (char **) argv, NULL,
          G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &child, NULL, &fd, NULL,
          NULL))
    return NULL;

  g_autofree guint8 *picture = g_malloc (MAX_SIZE);
  FILE *output = fdopen (fd, "r");
  const gsize size = output ? fread (picture, 1, MAX_SIZE, output) : 0;

  if (output)
    (void) fclose (output);
  waitpid (child, NULL, 0);
  return size > 0 && size < MAX_SIZE ? g_base64_encode (picture, size) : NULL;
}
