#include "media/split.h"
#include "recording.h"

#include <stdint.h>
#include <sys/stat.h>

#define KEPT_QUARK g_quark_from_static_string ("treekeccak-key")

typedef struct {
  char *origin;
  TkKey *key;
} Kept;

static void
kept_free (gpointer data)
{
  Kept *kept = data;

  g_free (kept->origin);
  tk_key_unref (kept->key);
  g_free (kept);
}

/* Adds what tells this file from another, and returns whether it can be read only once. */
static gboolean
describe (GString *origin, const char *path)
{
  struct stat status;

  g_string_append_printf (origin, "%s\n", path ? path : "");
  if (!path || stat (path, &status) != 0)
    return FALSE;

  g_string_append_printf (
      origin, "%jx %jx\n", (uintmax_t) status.st_dev, (uintmax_t) status.st_ino);
  if (S_ISREG (status.st_mode))
    g_string_append_printf (
        origin, "%jd %ld\n", (intmax_t) status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  return !S_ISREG (status.st_mode);
}

/* Elements start under their state lock, and a splitmuxsink starts one sink at a time. */
TkKey *
gst_tree_keccak_load_key (
    GstElement *element, const TkKeySource *source, TkSet *set, GError **error)
{
  /* A token that has been pulled must not keep the next part from starting. */
  g_autoptr (TkKey) earlier = set ? tk_set_ref_key (set) : NULL;

  if (earlier && earlier->token)
    return g_steal_pointer (&earlier);

  g_autoptr (GstElement) splitter = gst_tree_keccak_split_find_splitter (element);
  GObject *owner = G_OBJECT (splitter ? splitter : element);
  const Kept *kept = g_object_get_qdata (owner, KEPT_QUARK);
  g_autoptr (GString) origin = g_string_new (NULL);
  gboolean is_piped = describe (origin, source->key);

  is_piped |= describe (origin, source->certificate);
  is_piped |= describe (origin,
      source->passphrase_file ? source->passphrase_file : g_getenv ("TREEKECCAK_PASSPHRASE_FILE"));
  if (kept && g_str_equal (kept->origin, origin->str))
    return tk_key_ref (kept->key);

  TkKey *key = tk_key_load (source, error);
  if (key && is_piped && !key->token)
    g_object_set_qdata_full (
        owner, KEPT_QUARK, TK_NEW (Kept, g_strdup (origin->str), tk_key_ref (key)), kept_free);
  return key;
}
