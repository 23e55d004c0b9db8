/* How recordings and their manifests are named. */
#pragma once

#include <glib.h>

#define TK_MANIFEST_SUFFIX ".tkm"
#define TK_FRAMES_SUFFIX ".frames" TK_MANIFEST_SUFFIX
#define TK_SET_SUFFIX ".tks"

/* They add and remove TK_MANIFEST_SUFFIX. */
char *tk_manifest_of_file (const char *path);
char *tk_file_of_manifest (const char *path);

/* The manifest for the frames of a file and of its copies in other containers: consult.frames.tkm
 * for consult.mp4 and for consult.mkv. */
char *tk_frames_manifest_of_file (const char *path);

/* A file's own manifest, or else the one for its frames if that is there. */
char *tk_find_manifest (const char *path);
/* Like that of a recording or that of a set. */
gboolean tk_is_named_like_manifest (const char *path);

/* @path itself if that is named like a manifest; else the manifest of that file. */
char *tk_manifest_named_by (const char *path);
gboolean tk_is_named_like_media (const char *path);
