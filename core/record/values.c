#include "record/values.h"

#include "base/names.h"

#include <stdio.h>
#include <unistd.h>

struct _TkValueFile {
  char *path; /* NULL where there is no place for it */
  TkOutputFlags flags;
  TkOutput *output;
  guint64 size;

  gboolean forgives;
  const TkListener *listener;
};

TkValueFile *
tk_value_file_new (const TkOutput *manifest, const TkContext *context, GError **error)
{
  const gboolean has_place = manifest && manifest->regular;

  if (!has_place && tk_context_has_fields (context)) {
    tk_fail (error, TK_ERROR_INVALID,
        "There are fields but no manifest in a file, beside which their values would be kept");
    return NULL;
  }
  return TK_NEW (TkValueFile, has_place ? tk_values_of_manifest (manifest->path) : NULL,
      has_place && manifest->durable ? TK_OUTPUT_DURABLE : 0);
}

void
tk_value_file_free (TkValueFile *file)
{
  if (!file)
    return;
  tk_output_free (file->output);
  g_free (file->path);
  g_free (file);
}

/* A backup that is there already is that of the last recording which got under way. */
void
tk_value_file_replace (TkValueFile *file, const char *backup)
{
  g_autofree char *kept = backup ? tk_values_of_manifest (backup) : NULL;

  if (file->path &&
      (!kept || g_file_test (kept, G_FILE_TEST_EXISTS) || rename (file->path, kept) != 0))
    unlink (file->path);
}

static gboolean
append (TkValueFile *file, const GString *lines, GError **error)
{
  if (!file->path)
    return tk_fail (error, TK_ERROR_WRITE, "There is no manifest in a file to keep it beside");
  if (!file->output) {
    g_autoptr (TkOutput) output = tk_output_claim (file->path, file->flags, error);

    if (!output || !tk_output_begin (output, error))
      return FALSE;
    file->output = g_steal_pointer (&output);
  }
  if (!tk_output_write (file->output, file->size, lines->str, lines->len, error))
    return FALSE;
  file->size += lines->len;
  return tk_output_sync (file->output, error);
}

static gboolean
keep (const GString *lines, gpointer data, GError **error)
{
  TkValueFile *file = data;
  g_autoptr (GError) failure = NULL;

  if (append (file, lines, &failure) || !file->forgives)
    return tk_pass_on (error, failure);

  g_prefix_error (&failure, "A marker is recorded without its text: ");
  if (file->listener)
    tk_listener_tell (file->listener, (TkEvent){ TK_EVENT_WARNING, .error = failure });
  return TRUE;
}

TkValueKeeper
tk_value_file_keeper (TkValueFile *file)
{
  return (TkValueKeeper){ keep, file };
}

void
tk_value_file_forgive (TkValueFile *file, const TkListener *listener)
{
  file->forgives = TRUE;
  file->listener = listener;
}
