#include "manifest/embedded/embedded.h"

#include "container/demuxer.h"
#include "evidence/key.h"
#include "manifest/getters.h"

#include <string.h>

static gboolean
read_claim (const json_t *json, TkRecord *record)
{
  g_auto (TkLine) line = { NULL };

  tk_line_read (&line, json, TK_COVERS_FRAMES);
  if (line.type != TK_LINE_HEADER)
    tk_line_read_identity (&line);
  record->previous = line.type == TK_LINE_HEADER ? record->previous : get_digest (&line, "prev");
  record->type = line.type;
  record->index = line.segment.index;
  g_strlcpy (record->recording, line.recording ? line.recording : "", sizeof record->recording);
  return !line.bad &&
      (line.type == TK_LINE_HEADER || line.type == TK_LINE_SEGMENT || line.type == TK_LINE_MARKER ||
          line.type == TK_LINE_SEAL);
}

static gboolean
read_signature (const json_t *json, TkRecord *record)
{
  g_auto (TkLine) line = { NULL };

  tk_line_read (&line, json, TK_COVERS_FRAMES);
  g_autoptr (TkKey) key = line.type == TK_LINE_SIGNATURE ? tk_key_from_base64 (line.key) : NULL;
  if (key)
    record->key = key->fingerprint;
  return key && g_str_equal (line.algorithm, key->algorithm->name) &&
      tk_digest_equal (&line.receipt, &record->receipt) &&
      tk_key_verify (key, TK_DOMAIN_RECORDING, &record->receipt, line.value);
}

gboolean
tk_record_read (const char *text, gsize size, TkRecord *record)
{
  const char *end = memchr (text, '\n', size), *last = text + size - 1;

  *record = (TkRecord){ 0 };
  if (!end || *last != '\n')
    return FALSE;

  g_autoptr (json_t) claim =
      tk_line_parse_strictly (text, (gsize) (end - text), TK_COVERS_FRAMES, &record->receipt);
  record->last = record->receipt;
  g_autoptr (json_t) signature = end < last
      ? tk_line_parse_strictly (end + 1, (gsize) (last - end - 1), TK_COVERS_FRAMES, &record->last)
      : NULL;
  return claim && read_claim (claim, record) &&
      (end == last || (signature && read_signature (signature, record)));
}

static gboolean
is_listed (const char *text, gsize size, gpointer receipts)
{
  static const char signature[] = "{\"type\":\"signature\"";
  g_autoptr (TkShake) shake = tk_shake_new ();

  if (size >= strlen (signature) && memcmp (text, signature, strlen (signature)) == 0)
    return FALSE;
  for (const char *end, *limit = text + size; text < limit; text = end + 1) {
    TkDigest receipt;

    if (!(end = memchr (text, '\n', (gsize) (limit - text))))
      return FALSE;
    tk_shake_update (shake, text, (gsize) (end - text));
    if (!tk_shake_finish (shake, &receipt, NULL) || !g_tree_lookup (receipts, &receipt))
      return FALSE;
  }
  return TRUE;
}

TkSieve
tk_manifest_sieve (const TkManifest *manifest)
{
  return (TkSieve){ manifest->receipts ? is_listed : NULL, manifest->receipts };
}

typedef struct {
  TkRecord record;
  char *text;
} Found;

typedef struct {
  GArray *found;
  GTree *texts; /* which it owns. The header comes again and again */
  gsize size;
} Gathering;

static gboolean
collect (const char *text, gsize size, gpointer data)
{
  Gathering *gathering = data;
  g_autofree char *copy = g_strndup (text, size);
  TkRecord record;

  if (gathering->size + size <= TK_MAX_CARRIED_SIZE && !g_tree_lookup (gathering->texts, copy) &&
      tk_record_read (text, size, &record)) {
    gathering->size += size;
    g_array_append_vals (gathering->found, &(Found){ record, copy }, 1);
    g_tree_insert (gathering->texts, g_steal_pointer (&copy), gathering);
  }
  return TRUE;
}

static gboolean
pass_over (const TkFrames *frames, gpointer unused)
{
  tk_frames_release (frames);
  return TRUE;
}

/* Records that are out of order are not sorted, so that they leave holes. */
static GBytes *
join (const GArray *all, const Found *header)
{
  GString *text = g_string_new (header->text);
  guint64 next = 0;

  for (guint i = 0; i < all->len; i++) {
    const Found *found = &g_array_index (all, Found, i);
    const TkRecord *record = &found->record;

    if (record->type == TK_LINE_HEADER || !tk_digest_equal (&record->key, &header->record.key) ||
        !g_str_equal (record->recording, header->record.recording) ||
        (record->type == TK_LINE_SEGMENT && record->index < next))
      continue;

    g_string_append (text, found->text);
    if (record->type == TK_LINE_SEGMENT)
      next = record->index + 1;
    else if (record->type == TK_LINE_SEAL)
      break;
  }
  return g_string_free_to_bytes (text);
}

GBytes *
tk_records_gather (TkInput *file)
{
  g_autoptr (GArray) all = g_array_new (FALSE, FALSE, sizeof (Found));
  g_autoptr (GTree) texts = tk_map_of_strings_new (g_free, NULL);
  g_autoptr (GPtrArray) no_formats = g_ptr_array_new ();
  g_autoptr (GError) ignored = NULL;

  tk_demux (&(TkDemuxJob){ file, { pass_over }, no_formats, .forms = TK_FORMS_OF_FILTER,
                .sieve = { collect, &(Gathering){ all, texts } } },
      &ignored);

  /* A second signer's header comes after the first one's, and its records cover that one's. */
  for (guint i = all->len; i-- > 0;)
    if (g_array_index (all, Found, i).record.type == TK_LINE_HEADER)
      return join (all, &g_array_index (all, Found, i));
  return NULL;
}
