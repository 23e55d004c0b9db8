#include "record/set.h"

#include "base/names.h"
#include "manifest/sequel.h"
#include "record/storing.h"
#include "record/values.h"

struct _TkSet {
  GMutex lock;
  gboolean keeps_one_part;
  char *namesake; /* or NULL for its first part */

  /* As the first recorder has them. */
  TkShape shape;
  TkKey *key;
  TkContext *context;
  gboolean durable;
  gboolean keeps_old;

  /* From the first part on. */
  char *path;
  char *folder;       /* absolute, with a slash at its end */
  TkOutput *manifest; /* until the set is over */
  TkManifestWriter *lines;
  TkValueFile *values;
  guint markers;
  char *last_name;
  GError *failure; /* after which nothing more is written */

  guint64 joined;
  guint at_work;
  gboolean ended;
  gboolean stopped;
};

TkSet *
tk_set_new (gboolean keeps_one_part)
{
  TkSet *set = g_atomic_rc_box_new0 (TkSet);

  g_mutex_init (&set->lock);
  set->keeps_one_part = keeps_one_part;
  return set;
}

void
tk_set_name_after (TkSet *set, const char *path)
{
  set->namesake = g_strdup (path);
}

TkSet *
tk_set_ref (TkSet *set)
{
  return g_atomic_rc_box_acquire (set);
}

static void
set_clear (gpointer data)
{
  TkSet *set = data;

  tk_set_end (set, TRUE, NULL);
  tk_manifest_writer_free (set->lines);
  tk_key_unref (set->key);
  tk_context_unref (set->context);
  g_clear_error (&set->failure);
  g_mutex_clear (&set->lock);
  g_free (set->namesake);
  g_free (set->last_name);
  g_free (set->folder);
  g_free (set->path);
}

void
tk_set_unref (TkSet *set)
{
  g_atomic_rc_box_release_full (set, set_clear);
}

gboolean
tk_set_join (TkSet *set, const TkRecorderOptions *options, const TkShape *shape, guint64 *part,
    GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&set->lock);

  if (set->ended)
    return tk_fail (error, TK_ERROR_INVALID, "The split recording has ended");
  if (set->joined == 0) {
    tk_key_unref (set->key);
    set->key = tk_key_ref (options->key);
    tk_context_unref (set->context);
    set->context = tk_context_ref (options->context);
    set->shape = *shape;
    set->durable = options->durable;
    set->keeps_old = options->keeps_old;
  }
  *part = set->joined++;
  set->at_work++;
  return TRUE;
}

static char *
name_from_folder (const TkSet *set, const char *location)
{
  g_autofree char *path = g_canonicalize_filename (location, NULL);
  GString *name = g_string_new (NULL);
  gsize shared = 0;

  for (gsize i = 0; set->folder[i] && set->folder[i] == path[i]; i++)
    if (path[i] == '/')
      shared = i + 1;
  for (const char *rest = set->folder + shared; (rest = strchr (rest, '/')); rest++)
    g_string_append (name, "../");
  return g_string_free (g_string_append (name, path + shared), FALSE);
}

static void
begin (TkSet *set, const char *first_location)
{
  g_autofree char *absolute = g_canonicalize_filename (first_location, NULL);

  set->path = g_strconcat (first_location, TK_SET_SUFFIX, NULL);
  set->folder = g_strndup (absolute, (gsize) (strrchr (absolute, '/') + 1 - absolute));
  set->manifest = tk_output_claim (set->path, set->durable ? TK_OUTPUT_DURABLE : 0, &set->failure);
  if (!set->manifest || (set->keeps_old && !tk_output_check_empty (set->manifest, &set->failure)) ||
      !(set->values = tk_value_file_new (set->manifest, set->context, &set->failure)) ||
      !tk_output_begin (set->manifest, &set->failure))
    return;

  set->lines = tk_manifest_writer_new (set->manifest, set->key, tk_value_file_keeper (set->values));
  tk_value_file_replace (set->values, NULL);
  tk_manifest_writer_add_header (set->lines,
      &(TkHeader){ &set->shape, TK_COVERS_SET, .context = set->context }, &set->failure);
  tk_value_file_forgive (set->values, NULL);
}

TkKey *
tk_set_ref_key (TkSet *set)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&set->lock);

  return tk_key_ref (set->key);
}

TkContext *
tk_set_ref_context (TkSet *set)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&set->lock);

  return tk_context_ref (set->context);
}

gboolean
tk_set_add_marker (TkSet *set, const TkMarker *marker, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&set->lock);

  if (!set->manifest || set->failure)
    return tk_fail (error, TK_ERROR_INVALID, "No recording is under way");
  if (set->markers == TK_MAX_MARKERS)
    return tk_fail (error, TK_ERROR_INVALID, "The set has %d already", TK_MAX_MARKERS);
  set->markers++;
  tk_manifest_writer_add_marker (set->lines, marker, &set->failure);
  return tk_pass_on (error, set->failure);
}

gboolean
tk_set_add_playlist (TkSet *set, const TkDigest *digest, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&set->lock);

  if (!set->manifest && !set->failure)
    return tk_fail (error, TK_ERROR_INVALID, "No recording is under way");
  if (!set->failure)
    tk_manifest_writer_add_playlist (set->lines, digest, &set->failure);
  return tk_pass_on (error, set->failure);
}

gboolean
tk_set_retire_part (TkSet *set, const char *location, const char *reason, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&set->lock);
  g_autofree char *name = set->manifest && !set->failure ? name_from_folder (set, location) : NULL;
  const TkPart *part = name ? tk_manifest_writer_find_part (set->lines, name) : NULL;

  if (!part || !part->closed || !set->key)
    return tk_fail_to (error, TK_ERROR_INVALID, "retire", location, "%s",
        set->key ? "It is no sealed part of a recording that is under way" : "That takes a key");
  if (tk_text_find_fault (reason))
    return tk_fail (error, TK_ERROR_INVALID, "A reason %s", tk_text_find_fault (reason));
  tk_chain_add_retirement (
      tk_manifest_writer_chain (set->lines), &part->index, 1, reason, set->key, &set->failure);
  return tk_pass_on (error, set->failure);
}

gboolean
tk_set_open_part (TkSet *set, TkMembership *part, const char *location, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&set->lock);

  if (!set->path)
    begin (set, set->namesake ? set->namesake : location);

  g_autofree char *name = name_from_folder (set, location);
  if (!set->keeps_one_part && g_strcmp0 (name, set->last_name) == 0) {
    g_autofree char *shown = g_filename_display_name (location);
    return tk_fail (error, TK_ERROR_INVALID,
        "The next part would replace \"%s\"; each needs a name of its own", shown);
  }
  g_free (set->last_name);
  set->last_name = g_strdup (name);
  if (!set->failure && tk_manifest_writer_add_part (set->lines, part->index, name, &set->failure))
    g_strlcpy (part->set, tk_manifest_writer_recording (set->lines), sizeof part->set);
  return tk_pass_on (error, set->failure);
}

gboolean
tk_set_close_part (TkSet *set, guint64 part, const TkSeal *seal, const TkDigest *receipt,
    TkDigest *set_receipt, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&set->lock);

  if (!set->failure &&
      tk_manifest_writer_add_close (set->lines, part, seal, receipt, &set->failure))
    *set_receipt = *tk_chain_receipt (tk_manifest_writer_chain (set->lines));
  return tk_pass_on (error, set->failure);
}

/* Called with the lock, which it gives up before the listener is told. A set with a part that
 * failed gets no seal. */
static void
settle_and_unlock (TkSet *set, const TkListener *listener)
{
  const gboolean over = set->ended && set->at_work == 0 && set->manifest;
  const gboolean seals = over && !set->failure && tk_manifest_writer_can_seal (set->lines);
  TkSeal seal = { .stopped = set->stopped };
  TkEvent event = { .type = TK_EVENT_SET_SEAL, .seal = &seal, .path = set->path };

  if (seals && tk_manifest_writer_add_seal (set->lines, &seal, &set->failure) &&
      tk_store_confirm (set->manifest, &set->failure))
    event.receipt = tk_chain_receipt (tk_manifest_writer_chain (set->lines));
  else if (seals)
    event = (TkEvent){ .type = TK_EVENT_ERROR, .error = set->failure };
  if (over) {
    g_clear_pointer (&set->manifest, tk_output_free);
    g_clear_pointer (&set->values, tk_value_file_free);
  }
  g_mutex_unlock (&set->lock);

  if (!seals || !listener)
    return;
  tk_listener_warn_of_token (
      listener, tk_chain_warning (tk_manifest_writer_chain (set->lines)), TRUE);
  tk_listener_tell (listener, event);
}

void
tk_set_leave (TkSet *set, guint64 part, gboolean used, const TkListener *listener)
{
  g_mutex_lock (&set->lock);
  set->at_work--;
  if (!used && part + 1 == set->joined)
    set->joined--;
  settle_and_unlock (set, listener);
}

void
tk_set_end (TkSet *set, gboolean stopped, const TkListener *listener)
{
  g_mutex_lock (&set->lock);
  if (!set->ended)
    set->stopped = stopped;
  set->ended = TRUE;
  settle_and_unlock (set, listener);
}

gboolean
tk_set_has_ended (TkSet *set)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&set->lock);

  return set->ended;
}
