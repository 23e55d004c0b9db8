#include "live/record-file.h"

#include "input.h"
#include "manifest/manifest.h"

static void
tell_manifest (const TkManifest *manifest, gboolean needs_trust, const TkRecordListener *listener)
{
  const TkReach *reach = &manifest->reach[TK_BY_KEY];
  const GPtrArray *faults = manifest->faults.sentences;

  listener->begin (manifest->recording, &manifest->shape, listener->data);
  for (guint i = 0; faults && i < faults->len; i++)
    listener->fault (faults->pdata[i], listener->data);
  if (needs_trust && reach->line == 0)
    listener->fault ("the manifest is not signed by a trusted key", listener->data);

  for (guint i = 0; i < (needs_trust ? reach->segments : manifest->segments->len); i++) {
    const TkSegment *segment = &g_array_index (manifest->segments, TkSegment, i);

    if (tk_roster_can_be_followed (segment->roster))
      listener->segment (segment, listener->data);
    else
      listener->fault ("a segment does not list its frames", listener->data);
  }
  if (needs_trust ? reach->sealed : manifest->sealed)
    listener->seal (&manifest->seal, TRUE, listener->data);
}

gboolean
tk_record_file_read (
    const char *path, const TkTrust *trust, const TkRecordListener *listener, GError **error)
{
  g_autoptr (TkInput) input = tk_input_open (path, error);
  g_autoptr (TkManifest) manifest =
      input ? tk_manifest_read (input->fd, &(TkEvidence){ .trust = trust }, 1, error) : NULL;

  if (manifest && manifest->refusal)
    g_set_error (error, TK_ERROR, TK_ERROR_INVALID, "This version of TreeKeccak does not know %s",
        manifest->refusal);
  else if (manifest && manifest->covers != TK_COVERS_FRAMES)
    g_set_error (error, TK_ERROR, TK_ERROR_INVALID,
        "It does not cover frames; check its file with \"treekeccak verify\"");
  else if (manifest)
    tell_manifest (manifest, trust != NULL, listener);

  const gboolean ok = manifest && !manifest->refusal && manifest->covers == TK_COVERS_FRAMES;
  if (input && !ok) {
    g_autofree char *name = g_filename_display_name (path);

    g_prefix_error (error, "Cannot use the manifest \"%s\": ", name);
  }
  return ok;
}
