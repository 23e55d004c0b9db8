/* How recordings and their manifests are named. */
#pragma once

#include <glib.h>

#define TK_MANIFEST_SUFFIX ".tkm"
#define TK_FRAMES_SUFFIX ".frames" TK_MANIFEST_SUFFIX
#define TK_SET_SUFFIX ".tks"
#define TK_VALUES_SUFFIX ".values"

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
/* The same, but as tk_find_manifest() for any other file. */
char *tk_manifest_given_by (const char *path);

/* The file that has the values of a manifest's fields and markers. */
char *tk_values_of_manifest (const char *path);
gboolean tk_is_named_like_values (const char *path);

gboolean tk_is_named_like_media (const char *path);

/* In folder.c. What is at a path, be that local or remote; and sorted lists of a folder's files. */

typedef enum {
  TK_PATH_ABSENT,
  TK_PATH_REFUSED, /* by a server, which may do that for a file that is absent */
  TK_PATH_PRESENT, /* or the network has failed, and opening it will say so */
} TkPresence;

TkPresence tk_path_look (const char *path);

#define tk_path_exists(path) (tk_path_look (path) != TK_PATH_ABSENT)

gboolean tk_path_is_folder (const char *path);

/* Whether it is a pipe that has a name, or "-" where no file has that name. */
gboolean tk_path_is_pipe (const char *path);

/* NULL where @name would lead out of a remote @folder. */
char *tk_path_join (const char *folder, const char *name);

/* Takes @error. */
typedef void (*TkTroubleFunction) (const char *path, GError *error, gpointer data);

/* The paths of all files at any depth, sorted. What cannot be looked into goes to @trouble. */
GPtrArray *tk_folder_list (const char *folder, TkTroubleFunction trouble, gpointer data);

void tk_folder_list_sort (GPtrArray *files);

/* Where @path is or would be, and so the first of those that begin with it. */
guint tk_folder_list_seek (const GPtrArray *files, const char *path);

gboolean tk_folder_list_has (const GPtrArray *files, const char *path);

/* What is in one folder, in order, each behind @prefix: the folder and a slash, or nothing. */
GPtrArray *tk_folder_list_flat (const char *prefix);

/* 0 where it is no local file. */
guint64 tk_size_of_file (const char *path);

/* The size of all of @paths that are files, for TkBackendOptions. Never 0. */
guint64 tk_size_of_files (char *const *paths);
