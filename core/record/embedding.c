#include "record/embedding.h"

#include "base/error.h"
#include "manifest/reader.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHUNK_SIZE ((gsize) 1 << 20)

gboolean
tk_copy_input (TkInput *input, TkRange range, TkOutput *output, guint64 to, GError **error)
{
  g_autofree guint8 *chunk = g_malloc (MIN (CHUNK_SIZE, range.size));

  for (guint64 done = 0; done < range.size; done += CHUNK_SIZE) {
    const gsize size = MIN (CHUNK_SIZE, range.size - done);

    if (!tk_input_read (input, range.offset + done, size, chunk, error) ||
        !tk_output_write (output, to + done, chunk, size, error))
      return FALSE;
  }
  return TRUE;
}

/* A carrier counts only once it has its footer, and a patch only beside a carrier. So each is
 * written when all before it is durable. */
static gboolean
attach (TkOutput *file, guint64 size, const TkCarrier *carrier, GError **error)
{
  gsize length;
  const guint8 *tail = g_bytes_get_data (carrier->tail, &length);
  const gsize rest = carrier->footer + TK_FOOTER_SIZE;
  const TkPatch *patch = &carrier->patch;

  return tk_output_write (file, size, tail, carrier->footer, error) &&
      tk_output_write (file, size + rest, tail + rest, length - rest, error) &&
      tk_output_sync (file, error) &&
      tk_output_write (
          file, size + carrier->footer, tail + carrier->footer, TK_FOOTER_SIZE, error) &&
      tk_output_sync (file, error) &&
      tk_output_write (file, patch->offset, patch->bytes, patch->size, error) &&
      tk_output_sync (file, error);
}

static TkCarrier *
make_carrier (TkInput *recording, TkInput *lines, GBytes *values, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (GBytes) text = tk_manifest_spell (lines, &(TkDigest){ 0 }, &failure);
  TkCarrier *carrier = text ? tk_carrier_make (recording, text, values, &failure) : NULL;

  if (!carrier)
    tk_fail_to (error, (TkError) failure->code, "embed a manifest in", recording->path, "%s",
        failure->message);
  return carrier;
}

/* Whether @lines has all of @other, and adds no claim. The one beside a file may have been kept out
 * of a forger's reach, so nothing else takes its place. */
static gboolean
only_attests (TkInput *lines, TkInput *other)
{
  g_autoptr (TkManifest) shorter = tk_manifest_read (other, NULL, 1, NULL);
  g_autoptr (TkManifest) longer =
      shorter ? tk_manifest_read (lines, &shorter->last_line, 1, NULL) : NULL;

  return longer && longer->sought.line > 0 && tk_manifest_claims_alike (longer, shorter);
}

TkInput *
tk_embedding_choose (const char *path, const char *manifest, GError **error)
{
  g_autofree char *usual = tk_find_manifest (path), *own = tk_manifest_of_file (path);
  g_autoptr (TkInput) inside = manifest ? NULL : tk_manifest_open_instead (own, FALSE, NULL);
  g_autoptr (TkInput) beside = tk_manifest_open (manifest ? manifest : usual, NULL, error);

  return beside && inside && only_attests (inside, beside) ? g_steal_pointer (&inside)
                                                           : g_steal_pointer (&beside);
}

TkEmbedding *
tk_embedding_open (
    const char *path, const char *manifest, const char *target, TkMeter *meter, GError **error)
{
  g_autoptr (TkEmbedding) embedding = TK_NEW (TkEmbedding, tk_input_open (path, meter, error));
  g_autoptr (TkInput) lines =
      embedding->recording ? tk_embedding_choose (path, manifest, error) : NULL;

  if (!lines || !(embedding->copy = tk_draft_new (target, TRUE, error)) ||
      !(embedding->sequel = tk_sequel_copy (lines, embedding->copy->output, error)) ||
      !tk_manifest_check_sound (embedding->sequel->manifest, lines->path, "embed", error))
    return NULL;

  g_autoptr (TkCarrier) carrier =
      tk_manifest_is_of_size (embedding->sequel->manifest, embedding->recording->size)
      ? NULL
      : tk_carrier_find (embedding->recording);
  if (carrier)
    tk_carrier_take_off (carrier, embedding->recording);
  embedding->values = carrier ? g_bytes_ref (carrier->values) : g_bytes_new (NULL, 0);
  return g_steal_pointer (&embedding);
}

void
tk_embedding_free (TkEmbedding *embedding)
{
  g_clear_pointer (&embedding->sequel, tk_sequel_free);
  g_clear_pointer (&embedding->copy, tk_draft_free);
  g_clear_pointer (&embedding->recording, tk_input_free);
  g_bytes_unref (embedding->values);
  g_free (embedding);
}

/* A link to the recording stays one, and the recording keeps its owner where that is allowed. */
static TkDraft *
draft_in_place (const TkInput *recording, GError **error)
{
  g_autofree char *real = realpath (recording->path, NULL);
  TkDraft *draft =
      tk_draft_new_for (real ? real : recording->path, TRUE, (TkReaders){ 0600 }, error);
  struct stat status;

  if (draft && fstat (recording->fd, &status) == 0) {
    const gboolean has_group = fchown (draft->output->fd, status.st_uid, status.st_gid) == 0 ||
        fchown (draft->output->fd, (uid_t) -1, status.st_gid) == 0;

    (void) fchmod (draft->output->fd, status.st_mode & (has_group ? 0777 : 0700));
  }
  return draft;
}

TkDraft *
tk_embedding_draft (
    const TkEmbedding *embedding, const char *target, gboolean replace, GError **error)
{
  TkInput *recording = embedding->recording;
  g_autoptr (TkInput) lines = tk_input_open (embedding->copy->output->path, NULL, error);
  g_autoptr (TkCarrier) carrier =
      lines ? make_carrier (recording, lines, embedding->values, error) : NULL;
  g_autoptr (TkDraft) draft = NULL;

  if (carrier && tk_same_file (recording->path, target))
    draft = draft_in_place (recording, error);
  else if (carrier)
    draft = tk_draft_new_for (target, replace, tk_readers_of_input (recording), error);
  return draft &&
          tk_copy_input (recording, (TkRange){ 0, recording->size }, draft->output, 0, error) &&
          attach (draft->output, recording->size, carrier, error)
      ? g_steal_pointer (&draft)
      : NULL;
}

/* It goes by the descriptor, since the file may have been renamed while it was recorded. */
static TkInput *
read_back (const TkOutput *output, GError **error)
{
  g_autoptr (TkInput) input = tk_input_new (NULL, output->path, NULL);

  input->fd = fcntl (output->fd, F_DUPFD_CLOEXEC, 0);
  return tk_input_refresh (input, error) ? g_steal_pointer (&input) : NULL;
}

static TkInput *
read_lines (const TkOutput *manifest, const char *last, GError **error)
{
  g_autoptr (TkInput) written = read_back (manifest, error);
  const gsize size = written ? MIN (written->size, TK_MAX_CARRIED_SIZE + 1) : 0;
  g_autoptr (GString) text = g_string_set_size (g_string_new (NULL), size);

  if (!written || !tk_input_read (written, 0, size, text->str, error))
    return NULL;

  g_autoptr (GBytes) all = g_string_free_to_bytes (g_string_append (g_steal_pointer (&text), last));
  return tk_input_of_bytes (all, manifest->path);
}

static GBytes *
read_values (TkInput *lines, const char *path, GError **error)
{
  if (!path || !g_file_test (path, G_FILE_TEST_EXISTS))
    return g_bytes_new (NULL, 0);

  g_autoptr (TkManifest) manifest = tk_manifest_read (lines, NULL, 1, error);
  g_autoptr (TkInput) values = manifest ? tk_input_open (path, NULL, error) : NULL;
  return values && tk_manifest_disclose (manifest, values, error)
      ? tk_manifest_spell_values (manifest)
      : NULL;
}

gboolean
tk_embed_in_place (TkOutput *file, const TkOutput *manifest, const char *last,
    const char *values_path, GError **error)
{
  g_autoptr (TkInput) recording = read_back (file, error);
  g_autoptr (TkInput) lines = recording ? read_lines (manifest, last, error) : NULL;
  g_autoptr (GBytes) values = lines ? read_values (lines, values_path, error) : NULL;
  g_autoptr (TkCarrier) carrier = values ? make_carrier (recording, lines, values, error) : NULL;
  TkPatch before = carrier ? carrier->patch : (TkPatch){ 0 };

  if (!carrier || !tk_input_read (recording, before.offset, before.size, before.bytes, error))
    return FALSE;
  if (attach (file, recording->size, carrier, error))
    return TRUE;

  if (tk_output_write (file, before.offset, before.bytes, before.size, NULL))
    file->dirty |= ftruncate (file->fd, (off_t) recording->size) == 0;
  return FALSE;
}
