#include "page.h"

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
  g_autoptr (GSubprocess) child = g_subprocess_newv (argv, G_SUBPROCESS_FLAGS_STDOUT_PIPE, NULL);
  g_autofree guint8 *picture = g_malloc (MAX_SIZE);
  gsize size = 0;

  if (child)
    g_input_stream_read_all (
        g_subprocess_get_stdout_pipe (child), picture, MAX_SIZE, &size, NULL, NULL);
  return size > 0 && size < MAX_SIZE ? g_base64_encode (picture, size) : NULL;
}
