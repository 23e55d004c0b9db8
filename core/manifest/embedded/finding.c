#include "manifest/embedded/embedded.h"

#include "container/container.h"

#include <string.h>

TkInput *
tk_carrier_open_lines (const TkCarrier *carrier, const TkInput *file)
{
  TkInput *lines = tk_input_of_bytes (carrier->lines, file->path);

  lines->origin = TK_ORIGIN_CARRIER;
  return lines;
}

/* Loading FFmpeg takes longer than most checks, so it is not shown just any file. */
static TkInput *
open_records (TkInput *file)
{
  g_autoptr (GBytes) text =
      file->can_seek && (tk_is_named_like_media (file->path) || tk_container_recognise (file))
      ? tk_records_gather (file)
      : NULL;
  TkInput *lines =
      text && tk_input_check_network (file, NULL) ? tk_input_of_bytes (text, file->path) : NULL;

  if (lines)
    lines->origin = TK_ORIGIN_STREAM;
  return lines;
}

static TkInput *
open_carried (TkInput *file)
{
  g_autoptr (TkCarrier) carrier = tk_carrier_find (file);

  return carrier ? tk_carrier_open_lines (carrier, file) : NULL;
}

TkInput *
tk_manifest_open_within (TkInput *file)
{
  TkInput *lines = open_carried (file);

  return lines ? lines : open_records (file);
}

TkInput *
tk_manifest_open_instead (const char *missing, gboolean read_all, TkMeter *meter)
{
  g_autofree char *path =
      g_str_has_suffix (missing, TK_MANIFEST_SUFFIX) ? tk_file_of_manifest (missing) : NULL;
  g_autoptr (TkInput) file = path ? tk_input_open (path, meter, NULL) : NULL;

  return file ? (read_all ? tk_manifest_open_within : open_carried) (file) : NULL;
}

/* Where the network fails, the check of that file will say so. */
static gboolean
may_have_carrier (const char *path)
{
  g_autoptr (TkInput) file = tk_input_open (path, NULL, NULL);

  return file ? tk_carrier_is_in (file) || !tk_input_check_network (file, NULL)
              : tk_is_remote (path);
}

GPtrArray *
tk_list_with_carriers (const char *folder, TkTroubleFunction trouble, gpointer data)
{
  GPtrArray *files = tk_folder_list (folder, trouble, data);
  g_autoptr (GPtrArray) more = g_ptr_array_new ();

  for (guint i = 0; i < files->len; i++) {
    g_autofree char *manifest = tk_manifest_of_file (files->pdata[i]);

    if (!tk_is_named_like_manifest (files->pdata[i]) &&
        !tk_is_named_like_values (files->pdata[i]) && !tk_folder_list_has (files, manifest) &&
        may_have_carrier (files->pdata[i]))
      g_ptr_array_add (more, g_steal_pointer (&manifest));
  }
  g_ptr_array_extend (files, more, NULL, NULL);
  if (more->len > 0)
    tk_folder_list_sort (files);
  return files;
}
