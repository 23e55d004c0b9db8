/* Seals many files: small ones side by side, and those of one folder with two syncs for them all.
 * The drafts of a group are made durable, then each takes its name, then the folder is synced, and
 * only then is the caller told. So a crash leaves each manifest whole or absent. */
#include "api/private.h"

#include "base/names.h"
#include "record/sealer.h"

#include <errno.h>
#include <unistd.h>

/* For fewer files, a sync of each is cheaper than one of a busy file system. */
#define MIN_SHARED_FILES 16
#define MAX_GROUP_FILES 1024
#define MAX_GROUP_SIZE ((guint64) 1 << 30)

typedef struct Item Item;

struct Item {
  GFile *file;
  const char *path;
  guint64 size;

  /* Of its group. */
  Item *first;
  gboolean is_last;
  int file_system; /* or -1, where each draft has its own sync */

  struct stat status; /* of the file that was read */
  TkDraft *draft;
  TkResult *result;
  GError *error;
};

typedef struct {
  TkSealer *sealer;
  TkCall *call;
  TkSealFunc func;
  gpointer data;
  GError *trouble; /* with the device, which ends the call */
} Run;

static void
draft_item (gpointer data, TkBackend **backend, guint threads, gpointer user_data)
{
  Item *item = data;
  const Run *run = user_data;
  g_autofree char *manifest = tk_manifest_of_file (item->path);
  g_autoptr (TkInput) input = tk_input_open (item->path, &run->call->meter, &item->error);

  if (input && fstat (input->fd, &item->status) != 0)
    tk_input_fail (item->path, errno, &item->error);
  else if (input)
    item->result = tk_sealer_draft (
        run->sealer, input, manifest, NULL, backend, threads, &item->draft, &item->error);
  if (item->result)
    tk_draft_close (item->draft, item->file_system < 0, &item->error);
}

static gboolean
goes_on (const Run *run)
{
  return !run->trouble && !g_cancellable_is_cancelled (run->call->meter.cancellable);
}

/* What it replaces could be the manifest of a recorder that has started meanwhile. */
static gboolean
place (Item *item)
{
  G_GNUC_UNUSED g_autoptr (TkInput) held = item->draft->replace
      ? tk_reopen_unchanged (item->path, &item->status, "seal", &item->error)
      : NULL;

  return !item->error && tk_draft_place (item->draft, &item->error);
}

static void
commit_group (Item *first, const Item *end)
{
  const int failure = first->file_system < 0 || syncfs (first->file_system) == 0 ? 0 : errno;
  g_autoptr (GError) unsynced = NULL;
  const char *placed = NULL;

  for (Item *item = first; item < end; item++) {
    if (!item->error && failure)
      tk_fail_to (
          &item->error, TK_ERROR_WRITE, "write to", item->draft->path, "%s", g_strerror (failure));
    if (!item->error && place (item))
      placed = item->draft->path;
  }
  if (placed)
    tk_sync_directory_of (placed, &unsynced);
  for (Item *item = first; item < end; item++)
    if (!item->error)
      tk_pass_on (&item->error, unsynced);
}

/* The files from the first one on that a device has failed get no manifest. */
static void
end_group (Run *run, Item *first, const Item *last)
{
  Item *end = first;

  while (end <= last && !g_error_matches (end->error, TK_ERROR, TK_ERROR_DEVICE))
    end++;
  commit_group (first, end);
  for (Item *item = first; item < end; item++) {
    g_autoptr (TkReport) report =
        item->error ? NULL : tk_report_new (g_steal_pointer (&item->result));

    run->func (item->file, report, item->error, run->data);
  }
  if (end <= last)
    run->trouble = g_error_copy (end->error);
}

static void
take_item (gpointer data, gpointer user_data)
{
  Item *last = data;
  Run *run = user_data;

  tk_meter_tick (&run->call->meter);
  if (!last->is_last)
    return;

  if (goes_on (run))
    end_group (run, last->first, last);
  for (Item *item = last->first; item <= last; item++) {
    g_clear_pointer (&item->draft, tk_draft_free);
    g_clear_pointer (&item->result, tk_result_free);
    g_clear_error (&item->error);
  }
  if (last->file_system >= 0)
    close (last->file_system);
}

static gboolean
lies_in (const char *path, const char *folder)
{
  g_autofree char *own = g_path_get_dirname (path);

  return g_str_equal (own, folder);
}

/* Adds the items from @first on that make one group, and returns the one after them. */
static Item *
add_group (TkCrew *crew, Item *first, const Item *end)
{
  g_autofree char *folder = g_path_get_dirname (first->path);
  Item *next = first + 1;

  for (guint64 size = first->size; next < end && next - first < MAX_GROUP_FILES &&
       (size += next->size) <= MAX_GROUP_SIZE && lies_in (next->path, folder);)
    next++;

  const int file_system = next - first < MIN_SHARED_FILES ? -1 : tk_draft_open_file_system (folder);
  for (Item *item = first; item < next; item++) {
    item->first = first;
    item->is_last = item + 1 == next;
    item->file_system = file_system;
    tk_crew_add (crew, item, tk_item_kind_of (item->size));
  }
  return next;
}

/**
 * tk_sealer_seal_all:
 * @files: (array length=count): local files, each of which gets its manifest beside it
 * @func: (scope call): hears of each file in turn, on this thread, once its manifest is durable
 *
 * Does what tk_sealer_seal() does for each file, and for many small ones in far less time.
 *
 * Returns: whether all were gone through, sealed or not
 */
gboolean
tk_sealer_seal_all (TkSealer *sealer, GFile **files, gsize count, GCancellable *cancellable,
    TkSealFunc func, gpointer data, GError **error)
{
  g_autofree Item *items = g_new0 (Item, count + 1);
  g_auto (TkCall) call;
  Run run = { sealer, &call, func, data };

  if (!tk_call_begin (&call, sealer, cancellable, error))
    return FALSE;
  for (gsize i = 0; i < count; i++) {
    items[i] = (Item){ files[i], tk_local_path (files[i], error) };
    if (!items[i].path)
      return FALSE;
    call.total += items[i].size = tk_size_of_file (items[i].path);
  }

  TkCrew *crew = tk_crew_new (&(TkCrewJob){ draft_item, take_item, &run },
      tk_backend_count_threads (&call.processor->backend), &call.backend);
  for (Item *item = items; item < items + count && goes_on (&run);)
    item = add_group (crew, item, items + count);
  tk_crew_free (crew);

  const gboolean ok = goes_on (&run);
  tk_call_finish (&call, NULL, run.trouble, error);
  return ok;
}
