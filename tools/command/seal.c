#include "base/names.h"
#include "base/remote/remote.h"
#include "command.h"
#include "process/progress.h"
#include "process/terminal.h"

#include <stdio.h>

typedef struct {
  char *const *next_path; /* as it was typed */
  int status;
} Run;

static gboolean
is_ours (const char *path)
{
  return tk_is_named_like_manifest (path) || tk_is_named_like_values (path);
}

static void
pass_manifests (Run *run)
{
  for (; *run->next_path && is_ours (*run->next_path); run->next_path++)
    tk_complain ("\"%s\" is named like a manifest, and was skipped", *run->next_path);
}

static void
show (GFile *file, TkReport *report, const GError *error, gpointer data)
{
  Run *run = data;
  g_autofree char *path = tk_without_secrets (*run->next_path++);

  if (!report) {
    run->status = tk_complain_of_error (error);
    tk_point_to_other_spelling (path);
  } else if (!tk_command_is_quiet ()) {
    g_autofree char *name = tk_escape (path), *summary = tk_report_summarize (report);

    tk_terminal_begin_lines ();
    printf ("%s: SEALED  %s\n  top          %s\n  receipt      %s\n", name, summary,
        tk_report_get_top (report), tk_report_get_receipt (report));
    tk_terminal_end_lines ();
  }
  pass_manifests (run);
}

static int
seal_all (TkSealer *sealer, char *const *paths, const char *manifest, gboolean are_playlists)
{
  G_GNUC_UNUSED g_autoptr (TkProgress) progress =
      tk_progress_start (!tk_command_is_quiet (), sealer, 0);
  g_autoptr (GPtrArray) files = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (GError) error = NULL;
  Run run = { paths };

  for (; *paths; paths++)
    if (!is_ours (*paths))
      g_ptr_array_add (files, tk_file_new_as_typed (*paths));

  pass_manifests (&run);
  if (manifest || are_playlists || (files->len == 1 && tk_path_is_pipe (*run.next_path))) {
    g_autoptr (GFile) chosen = manifest ? tk_file_new_as_typed (manifest) : NULL;

    for (guint i = 0; i < files->len; i++, g_clear_error (&error)) {
      g_autoptr (TkReport) report = are_playlists
          ? tk_sealer_seal_playlist (sealer, files->pdata[i], NULL, &error)
          : tk_sealer_seal (sealer, files->pdata[i], chosen, NULL, &error);

      show (files->pdata[i], report, error, &run);
    }
  } else if (!tk_sealer_seal_all (
                 sealer, (GFile **) files->pdata, files->len, NULL, show, &run, &error)) {
    run.status = tk_complain_of_error (error);
  }
  return run.status;
}

static int
run_seal (const TkCommand *command, char **argv)
{
  g_autofree char *size = NULL, *manifest = NULL, *tree = NULL, *certificate = NULL,
                  *follows = NULL;
  g_auto (TkSigningOptions) signing = { NULL };
  g_auto (GStrv) fields = NULL;
  gboolean frames = FALSE, playlist = FALSE, replace = FALSE;
  guint64 segment_size = TK_DEFAULT_SEGMENT_SIZE;
  const GOptionEntry entries[] = {
    { "frames", 0, 0, G_OPTION_ARG_NONE, &frames,
        "Cover the frames in it, so that it may be remuxed", NULL },
    { "playlist", 0, 0, G_OPTION_ARG_NONE, &playlist,
        "Seal an HLS playlist and its segments as one set", NULL },
    { "manifest", 0, 0, G_OPTION_ARG_FILENAME, &manifest, "Write this instead of FILE.tkm",
        "NAME.tkm" },
    { "segment-size", 0, 0, G_OPTION_ARG_STRING, &size,
        "Bytes in a segment, with K, M or G if you like (default: 32M)", "SIZE" },
    TK_SIGNING_ENTRIES (signing),
    { "certificate", 0, 0, G_OPTION_ARG_FILENAME, &certificate,
        "Put the key's certificate and its issuers' into the manifest", "FILE" },
    { "field", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &fields,
        "Seal what the recording is of; may be repeated", "NAME=VALUE" },
    { "follows", 0, 0, G_OPTION_ARG_FILENAME, &follows,
        "Link to this earlier recording, or to its receipt", "PATH" },
    { "force", 0, 0, G_OPTION_ARG_NONE, &replace, "Replace a manifest that exists", NULL },
    G_OPTION_ENTRY_NULL,
  };
  TkHashOptions options;
  g_auto (GStrv) paths = tk_command_parse (command, argv, entries, &options, &tree);
  g_autoptr (GError) error = NULL;

  if (!paths)
    return TK_EXIT_TROUBLE;
  if (!paths[0])
    return tk_complain_of_usage (command, "A file is needed");
  if (playlist && (manifest || frames))
    return tk_complain_of_usage (command, "--playlist goes with neither --manifest nor --frames");
  for (char **path = paths; *path && !manifest; path++)
    if (tk_is_remote (*path) || (g_str_equal (*path, "-") && tk_path_is_pipe (*path)))
      return tk_complain_of_usage (command, "A URL or the standard input needs --manifest");
  if (manifest && paths[1])
    return tk_complain_of_usage (command, "--manifest goes with one file only");
  /* "--force --manifest consult.mp4 other.mp4" is an easy slip, and must not cost a recording. */
  if (manifest && !g_str_has_suffix (manifest, TK_MANIFEST_SUFFIX))
    return tk_complain_of_usage (
        command, "--manifest takes a name that ends in .tkm, and not \"%s\"", manifest);
  if ((signing.passphrase_file || certificate) && !signing.key)
    return tk_complain_of_usage (
        command, "--%s needs --key", certificate ? "certificate" : "passphrase-file");
  if (size &&
      (!tk_words_parse_size (size, &segment_size) || segment_size < 1 ||
          segment_size > TK_MAX_SEGMENT_SIZE))
    return tk_complain_of_usage (command, "--segment-size goes from 1 to 1G, and not \"%s\"", size);

  g_autoptr (TkSealer) sealer =
      g_initable_new (TK_TYPE_SEALER, NULL, &error, "tree", tree, TK_SIGNING_PROPERTIES (signing),
          "certificate", certificate, "fields", fields, "follows", follows, "segment-size",
          segment_size, "frames", frames, "replace", replace, TK_HASH_PROPERTIES (options));
  return sealer ? seal_all (sealer, paths, manifest, playlist) : tk_complain_of_error (error);
}

const TkCommand tk_command_seal = {
  "seal",
  "FILE...",
  "Write a manifest for files that exist",
  "The manifest of FILE is FILE.tkm. Keep the receipt somewhere else, for verify --expect.\n\n"
  "Examples:\n"
  "  treekeccak seal consult.mp4\n"
  "  treekeccak seal --key clinic.pem --field consult=C-1042 consult.mp4\n"
  "  treekeccak seal --frames consult.mp4 --manifest consult.frames.tkm\n"
  "  treekeccak seal --playlist public/playlist.m3u8\n"
  "  treekeccak seal https://archive.example.org/consult.mp4 --manifest consult.mp4.tkm\n"
  "  treekeccak seal --segment-size 1M archive/*.mkv\n",
  run_seal,
  "Show no progress, and print only errors",
};
