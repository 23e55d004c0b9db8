/* A file being written: the recording or its manifest. Every error names the path. */
#pragma once

#include "base/error.h"
#include "base/input.h"

#include <sys/stat.h>

/* Others only read it, but any thread may set @impatient. */
typedef struct {
  char *path;
  int fd;      /* open for reading too, where the file is a regular one */
  mode_t mode; /* that it gets if it is created, less the umask */
  gboolean durable, regular, seekable, dirty;
  gboolean unused;            /* created by us, and not begun */
  guint64 position;           /* in a pipe */
  _Atomic gboolean impatient; /* lets a write fail once a pipe has stalled for three seconds */
} TkOutput;

typedef enum {
  TK_OUTPUT_DURABLE = 1 << 0,     /* without it, the syncs below do nothing */
  TK_OUTPUT_CREATE_LATE = 1 << 1, /* a file that is not there appears at tk_output_begin() */
  TK_OUTPUT_LOCK_LATE = 1 << 2,   /* and one that is there is left alone until tk_output_lock() */
} TkOutputFlags;

/* Opens and locks @path, which may be a pipe or a device, and leaves its content as it is. A
 * failure sets errno too. */
TkOutput *tk_output_claim (const char *path, TkOutputFlags flags, GError **error);

/* Opens and locks a file that is there, unless that is done. Waits a little for its writer. */
gboolean tk_output_lock (TkOutput *output, GError **error);

gboolean tk_output_has_content (const TkOutput *output);
/* Fails where it has, for a recorder that may not replace anything. @output may be NULL. */
gboolean tk_output_check_empty (const TkOutput *output, GError **error);

/* Empties the file, and makes that and its directory entry durable. */
gboolean tk_output_begin (TkOutput *output, GError **error);

gboolean tk_output_write (
    TkOutput *output, guint64 offset, const void *data, gsize size, GError **error);
gboolean tk_output_sync (TkOutput *output, GError **error);

/* Fails for a pipe, with the reason. */
gboolean tk_output_check_seekable (const TkOutput *output, GError **error);

/* Both give up the lock, and remove a file that tk_output_claim() created, if it is still empty and
 * was never begun. */
void tk_output_close (TkOutput *output);
void tk_output_free (TkOutput *output);

/* Closes it in the same way, and fails where close(2) does: a share may tell of a lost write only
 * then. @output may be NULL. */
gboolean tk_output_finish (TkOutput *output, GError **error);

/* Sets G_IO_ERROR_EXISTS, to which a front end adds how to replace the file. Returns FALSE. */
gboolean tk_refuse_to_replace (const char *path, GError **error);

/* Whether both paths lead to one regular file. Either may be NULL. */
gboolean tk_same_file (const char *a, const char *b);

/* Makes the directory entry of @path durable. */
gboolean tk_sync_directory_of (const char *path, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkOutput, tk_output_free)

/* In draft.c. A file that appears whole or not at all, since it is written under another name. */
typedef struct _TkDraft TkDraft;

struct _TkDraft {
  char *path;
  gboolean replace;
  TkOutput *output; /* to write it through */
  gboolean committed;
  _Atomic (char *) *entry; /* among the names that a signal removes, or NULL */

  /* Either may be set, and is then this draft's. They are dealt with once it is in its place. */
  TkDraft *companion;
  char *outdated; /* a file to remove */
};

/* Fails if there is a file at @path, unless it is to @replace that. */
TkDraft *tk_draft_new (const char *path, gboolean replace, GError **error);

/* Who may read a file that shows the content of others: nobody whom one of those keeps out. */
typedef struct {
  mode_t mode;
  gid_t group; /* that the mode is meant for, or TK_ANY_GROUP */
} TkReaders;

#define TK_ANY_GROUP ((gid_t) - 1)
#define TK_ALL_READERS ((TkReaders){ 0666, TK_ANY_GROUP })

/* Keeps out whom @source keeps out. Where it is NULL, as for a stream, only the owner is left. */
void tk_readers_limit (TkReaders *readers, const struct stat *source);

/* Those who may read @source. A private recording, which a stream may be, must not reach other
 * users in pieces. */
TkReaders tk_readers_of_input (const TkInput *source);

/* The same draft for these @readers alone, from the moment when it is created. */
TkDraft *tk_draft_new_for (const char *path, gboolean replace, TkReaders readers, GError **error);

/* Syncs and closes it, and puts it in its place. */
gboolean tk_draft_commit (TkDraft *draft, GError **error);

/* The steps of that, for many drafts that share their syncs. One that is closed without a sync must
 * have had one of its file system before it is placed, and its folder needs one afterwards. */
gboolean tk_draft_close (TkDraft *draft, gboolean syncs, GError **error);
gboolean tk_draft_place (TkDraft *draft, GError **error);

/* A descriptor for syncfs(), or -1 where that would not do. It hears of the failures of all writes
 * that come after this call. */
int tk_draft_open_file_system (const char *folder);

/* Removes it unless it was committed. */
void tk_draft_free (TkDraft *draft);

/* Removes up to 4,096 that are open, as a process ends. Safe in a signal handler. From then on,
 * a thread that makes or places a draft, or calls this too, never returns. */
void tk_draft_remove_all (void);

/* All of that for bytes that are at hand. */
gboolean tk_draft_write (
    const char *path, gboolean replace, const void *data, gsize size, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkDraft, tk_draft_free)
