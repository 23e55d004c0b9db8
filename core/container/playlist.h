/* An HLS playlist in canonical form, with the files that it leads a player to. */
#pragma once

#include "base/digest.h"
#include "base/input.h"

typedef struct {
  char *path;       /* of the playlist; for a master of one plain variant, that of the variant */
  TkDigest digest;  /* of all that bears on playing, also in its renditions */
  GPtrArray *files; /* their names from its folder, each once, in the order of their first use */
  GPtrArray *renditions; /* the same for the playlists that a master lists */
  char *foreign;         /* the first URI that leads out of its folder, or NULL */
  char *special;         /* the name of its first tag that a plain list lacks, or NULL */
} TkPlaylist;

gboolean tk_is_named_like_playlist (const char *path);

/* Reads the playlists that @input lists too. */
TkPlaylist *tk_playlist_read (TkInput *input, GError **error);
TkPlaylist *tk_playlist_load (const char *path, TkMeter *meter, GError **error);
void tk_playlist_free (TkPlaylist *playlist);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkPlaylist, tk_playlist_free)
