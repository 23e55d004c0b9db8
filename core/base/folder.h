/* Sorted lists of the files in a folder, and their sizes. */
#pragma once

#include <glib.h>

/* Takes @error. */
typedef void (*TkTroubleFunction) (const char *path, GError *error, gpointer data);

/* The paths of all files at any depth, sorted. What cannot be looked into goes to @trouble. */
GPtrArray *tk_folder_list (const char *folder, TkTroubleFunction trouble, gpointer data);

/* Where @path is or would be, and so the first of those that begin with it. */
guint tk_folder_list_seek (const GPtrArray *files, const char *path);

gboolean tk_folder_list_has (const GPtrArray *files, const char *path);

/* What is in one folder, in order, each behind @prefix: the folder and a slash, or nothing. */
GPtrArray *tk_folder_list_flat (const char *prefix);

/* For sorting a GPtrArray of paths, in the same order under any locale. */
int tk_paths_compare (gconstpointer a, gconstpointer b);

/* The size of all of @paths that are files, for TkBackendOptions. Never 0. */
guint64 tk_size_of_files (char *const *paths);
