#include "base/names.h"

char *
tk_manifest_of_file (const char *path)
{
  return g_strconcat (path, TK_MANIFEST_SUFFIX, NULL);
}

char *
tk_file_of_manifest (const char *path)
{
  return g_strndup (path, strlen (path) - strlen (TK_MANIFEST_SUFFIX));
}

char *
tk_frames_manifest_of_file (const char *path)
{
  const char *dot = strrchr (path, '.');
  g_autofree char *stem =
      g_strndup (path, dot && !strchr (dot, '/') ? (gsize) (dot - path) : strlen (path));

  return g_strconcat (stem, TK_FRAMES_SUFFIX, NULL);
}

gboolean
tk_is_named_like_manifest (const char *path)
{
  return g_str_has_suffix (path, TK_MANIFEST_SUFFIX) || g_str_has_suffix (path, TK_SET_SUFFIX);
}

char *
tk_manifest_named_by (const char *path)
{
  return tk_is_named_like_manifest (path) ? g_strdup (path) : tk_manifest_of_file (path);
}

char *
tk_manifest_given_by (const char *path)
{
  return tk_is_named_like_manifest (path) ? g_strdup (path) : tk_find_manifest (path);
}

char *
tk_values_of_manifest (const char *path)
{
  return g_strconcat (path, TK_VALUES_SUFFIX, NULL);
}

gboolean
tk_is_named_like_values (const char *path)
{
  return g_str_has_suffix (path, TK_MANIFEST_SUFFIX TK_VALUES_SUFFIX) ||
      g_str_has_suffix (path, TK_SET_SUFFIX TK_VALUES_SUFFIX);
}

gboolean
tk_is_named_like_media (const char *path)
{
  return g_regex_match_simple (
      "\\.(3gp|aac|aiff?|asf|avi|caf|flac|flv|h26[45]|ivf|m2ts|m4[avs]|mj2|mjpe?g|mk[av]|mov|"
      "mp[234g]|mpeg|mts|mxf|nut|og[agv]|opus|ts|wav|webm|wmv|y4m|yuv)\\z",
      path, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

char *
tk_find_manifest (const char *path)
{
  g_autofree char *own = tk_manifest_of_file (path);
  g_autofree char *of_frames = tk_frames_manifest_of_file (path);
  const gboolean goes_by_frames = tk_is_named_like_media (path) &&
      tk_path_look (own) != TK_PATH_PRESENT && tk_path_look (of_frames) == TK_PATH_PRESENT;

  return goes_by_frames ? g_steal_pointer (&of_frames) : g_steal_pointer (&own);
}
