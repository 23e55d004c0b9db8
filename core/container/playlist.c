#include "container/playlist.h"

#include "base/error.h"
#include "base/lines.h"
#include "base/maps.h"
#include "base/names.h"
#include "base/remote/remote.h"

#define MAX_LINES 500000
#define MAX_LINE_SIZE 4000 /* FFmpeg drops the rest of a line after 4 KiB */
#define MAX_RENDITIONS 256

#define matches(pattern, text) g_regex_match_simple (pattern, text, G_REGEX_RAW, 0)

typedef struct {
  TkPlaylist *playlist;
  char *folder;
  TkMeter *meter;
  TkShake *hash;
  GTree *seen;
  guint64 lines;
  gboolean has_variant;
  guint depth;
  guint own_lines; /* of the first playlist, in canonical form */
} Reader;

/* Of one playlist among those. */
typedef struct {
  const char *base; /* its folder within the first one's */
  gboolean is_nested, has_start, expects_variant;
} State;

static gboolean read_lines (Reader *reader, TkInput *input, State state, GError **error);

gboolean
tk_is_named_like_playlist (const char *path)
{
  return matches ("(?i)\\.m3u8?\\z", path);
}

static void
add_canonical (Reader *reader, const char *line)
{
  reader->own_lines += reader->depth == 0;
  tk_shake_update (reader->hash, line, strlen (line));
  tk_shake_update (reader->hash, "\n", 1);
}

/* The name from the first playlist's folder; or NULL where the URI may lead elsewhere. */
static char *
resolve (const char *base, const char *uri)
{
  g_autofree char *name = g_uri_unescape_segment (uri, uri + strcspn (uri, "?#"), "/\\");

  if (!name || !*name || *name == '/' || strchr (name, '\\') || uri[strcspn (uri, ":/?#")] == ':')
    return NULL;

  /* Behind a link, a step up does not lead back. */
  g_autofree char *joined = g_build_filename (base, name, NULL);
  g_autofree char *rooted = g_canonicalize_filename (joined, "/");
  return rooted[1] && !matches ("(\\A|/)\\.\\.(/|\\z)", name) ? g_strdup (rooted + 1) : NULL;
}

/* A player that reads from a disk may take a URI for a name, with its escapes and its query. */
static gboolean
has_twin (const Reader *reader, const State *state, const char *uri)
{
  g_autofree char *literal = g_build_filename (reader->folder, state->base, uri, NULL);

  return strpbrk (uri, "%?#") && !tk_is_remote (literal) && tk_path_exists (literal);
}

static gboolean
read_rendition (Reader *reader, const char *name, GError **error)
{
  g_autofree char *path = tk_path_join (reader->folder, name), *base = g_path_get_dirname (name);
  g_autoptr (TkInput) input = path ? tk_input_open (path, reader->meter, error) : NULL;

  if (!path)
    tk_fail (error, TK_ERROR_INVALID, "A rendition's name is not safe to ask a server for");
  g_ptr_array_add (reader->playlist->renditions, g_strdup (name));
  reader->depth++;
  add_canonical (reader, "#{");
  if (!input || !read_lines (reader, input, (State){ base, TRUE }, error))
    return FALSE;
  add_canonical (reader, "#}");
  reader->depth--;
  return TRUE;
}

static gboolean
take_uri (Reader *reader, const State *state, const char *uri, gboolean is_playlist, GError **error)
{
  TkPlaylist *playlist = reader->playlist;
  g_autofree char *name = resolve (state->base, uri);

  if (name && has_twin (reader, state, uri))
    return tk_fail (error, TK_ERROR_INVALID,
        "A file has this URI as its very name, and players differ on which is meant");
  if (!name && !playlist->foreign)
    playlist->foreign = tk_without_secrets (uri);
  if (name && is_playlist)
    return state->is_nested || playlist->renditions->len == MAX_RENDITIONS
        ? tk_fail (error, TK_ERROR_INVALID, "A master lists up to %d playlists, and no master",
              MAX_RENDITIONS)
        : read_rendition (reader, name, error);
  if (name && !g_tree_lookup (reader->seen, name)) {
    g_tree_insert (reader->seen, name, name);
    g_ptr_array_add (playlist->files, g_steal_pointer (&name));
  }
  return TRUE;
}

/* A key may come from a server of its own, and is then no file of the recording. */
static gboolean
take_attributes (Reader *reader, const State *state, const char *line, GError **error)
{
  g_auto (GStrv) pieces = g_regex_split_simple ("[:,]\\s*URI=\"?([^\"]*)", line, G_REGEX_RAW, 0);
  const gboolean is_playlist = matches ("^#EXT-X-(MEDIA|I-FRAME-STREAM-INF):", line);

  for (guint i = 1; i < g_strv_length (pieces); i += 2)
    if (!(matches ("^#EXT-X-(SESSION-)?KEY:", line) && strchr (pieces[i], ':')) &&
        !take_uri (reader, state, pieces[i], is_playlist, error))
      return FALSE;
  return TRUE;
}

static gboolean
take_tag (Reader *reader, State *state, const char *line, GError **error)
{
  if (matches ("^#EXTINF:\\d{1,9}(\\.\\d*)?(,|\\z)", line)) {
    g_autofree char *rounded = g_strdup_printf ("#EXTINF:%" G_GINT64_FORMAT,
        (gint64) (g_ascii_strtod (line + strlen ("#EXTINF:"), NULL) * 1000 + 0.5));

    add_canonical (reader, rounded);
    return TRUE;
  }
  if (matches (
          "^#EXT-X-((VERSION|TARGETDURATION):\\d+|ALLOW-CACHE:(YES|NO)|PLAYLIST-TYPE:(VOD|EVENT)|"
          "INDEPENDENT-SEGMENTS|MEDIA-SEQUENCE:0)\\z",
          line))
    return TRUE;

  state->expects_variant |= g_str_has_prefix (line, "#EXT-X-STREAM-INF:");
  if (!reader->playlist->special &&
      !matches ("^#EXT-X-(ENDLIST\\z|MEDIA-SEQUENCE:|STREAM-INF:)", line))
    reader->playlist->special = g_strndup (line, MIN (strcspn (line, ":"), 64));
  add_canonical (reader, line);
  return take_attributes (reader, state, line, error);
}

/* What players read differently is refused. Some take a tag in lower case, so that is no comment.
 */
static gboolean
take_line (Reader *reader, State *state, char *line, GError **error)
{
  const gsize size = strlen (line);

  if (!*g_strchomp (line))
    return TRUE;
  if (*line != '#' && strlen (line) < size)
    return tk_fail (error, TK_ERROR_INVALID, "Its URI ends in a blank, and players differ on that");
  if (strlen (line) > MAX_LINE_SIZE || ++reader->lines > MAX_LINES)
    return tk_fail (error, TK_ERROR_INVALID, "It is past the limit of %d lines of %d bytes",
        MAX_LINES, MAX_LINE_SIZE);
  if (matches ("^\\s|[\\x01-\\x08\\x0b-\\x1f]|\\xc2\\x85|\\xe2\\x80[\\xa8\\xa9]", line))
    return tk_fail (error, TK_ERROR_INVALID,
        "It is indented, or has a CR alone or another control character, and players differ on "
        "that");
  if (!state->has_start)
    return (state->has_start = g_str_equal (line, "#EXTM3U")) ||
        tk_fail (error, TK_ERROR_INVALID, "A playlist starts with #EXTM3U");
  if (*line == '#')
    return g_ascii_strncasecmp (line, "#EXT", 4) != 0 || take_tag (reader, state, line, error);

  const gboolean is_variant = state->expects_variant;
  state->expects_variant = FALSE;
  reader->has_variant |= is_variant && !strpbrk (line, "?#");
  add_canonical (reader, g_str_has_prefix (line, "./") ? line + 2 : line);
  return take_uri (reader, state, line, is_variant, error);
}

static gboolean
read_lines (Reader *reader, TkInput *input, State state, GError **error)
{
  g_autoptr (TkLines) lines = tk_lines_new (input);
  g_autoptr (GError) failure = NULL;
  TkTextLine line = { 0 };

  while (!failure && tk_lines_next (lines, &line, &failure)) {
    const gsize size = line.size - (line.size > 0 && line.text[line.size - 1] == '\r');
    g_autofree char *text = g_strndup (line.text, size);

    if (line.too_long || strlen (text) < size)
      tk_fail (&failure, TK_ERROR_INVALID, "It is not text");
    else
      take_line (reader, &state, text, &failure);
  }
  if (!failure && !state.has_start)
    tk_fail (&failure, TK_ERROR_INVALID, "It is empty");
  return !failure ||
      tk_fail_to (error, (TkError) failure->code, "read the playlist", input->path,
          "Line %" G_GUINT64_FORMAT ": %s", MAX (line.number, 1), failure->message);
}

static TkPlaylist *
read_tree (TkInput *input, gboolean *is_bare_master, GError **error)
{
  g_autoptr (TkPlaylist) playlist = TK_NEW (TkPlaylist, g_strdup (input->path),
      .files = g_ptr_array_new_with_free_func (g_free), g_ptr_array_new_with_free_func (g_free));
  g_autofree char *folder = g_path_get_dirname (input->path);
  g_autoptr (TkShake) hash = tk_shake_new ();
  g_autoptr (GTree) seen = tk_map_of_strings_new (NULL, NULL);
  Reader reader = { playlist, folder, input->meter, hash, seen };

  add_canonical (&reader, "treekeccak-playlist-v1");
  if (!read_lines (&reader, input, (State){ ".", !is_bare_master }, error) ||
      !tk_shake_finish (hash, &playlist->digest, error))
    return NULL;
  /* Beside that first line, it has one tag and one URI. */
  if (is_bare_master)
    *is_bare_master = playlist->renditions->len == 1 && reader.own_lines == 3 && reader.has_variant;
  return g_steal_pointer (&playlist);
}

/* A master that only points to one variant stands for it. */
TkPlaylist *
tk_playlist_read (TkInput *input, GError **error)
{
  gboolean is_bare_master;
  g_autoptr (TkPlaylist) playlist = read_tree (input, &is_bare_master, error);

  if (!playlist || !is_bare_master)
    return g_steal_pointer (&playlist);

  g_autofree char *folder = g_path_get_dirname (input->path);
  g_autofree char *path = tk_path_join (folder, playlist->renditions->pdata[0]);
  g_autoptr (TkInput) variant = tk_input_open (path, input->meter, error);
  return variant ? read_tree (variant, NULL, error) : NULL;
}

TkPlaylist *
tk_playlist_load (const char *path, TkMeter *meter, GError **error)
{
  g_autoptr (TkInput) input = tk_input_open (path, meter, error);

  return input ? tk_playlist_read (input, error) : NULL;
}

void
tk_playlist_free (TkPlaylist *playlist)
{
  g_ptr_array_unref (playlist->files);
  g_ptr_array_unref (playlist->renditions);
  g_free (playlist->path);
  g_free (playlist->foreign);
  g_free (playlist->special);
  g_free (playlist);
}
