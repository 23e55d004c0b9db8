#include "command.h"
#include "demuxing.h"
#include "escape.h"
#include "evidence/key-file.h"
#include "folder.h"
#include "manifest/names.h"
#include "progress.h"
#include "record/sealer.h"
#include "terminal.h"
#include "text.h"

#include <stdio.h>

static gboolean
seal_one (TkSealRequest request, const char *path, TkBackend *backend)
{
  g_autofree char *manifest = tk_manifest_of_file (path);
  g_autofree char *name = tk_escape (path);
  g_autoptr (GError) error = NULL;
  TkDigest receipt;
  TkSeal seal;

  if (tk_is_named_like_manifest (path)) {
    tk_complain ("\"%s\" is named like a manifest, and was skipped", path);
    return TRUE;
  }

  request.path = path;
  request.manifest = request.manifest ? request.manifest : manifest;
  if (!tk_seal_file (&request, backend, &seal, &receipt, &error)) {
    tk_complain ("%s", error->message);
    return FALSE;
  }

  if (tk_command_is_quiet ())
    return TRUE;
  tk_terminal_begin_lines ();
  printf ("%s: SEALED  %s in %s\n  top          %s\n  receipt      %s\n", name,
      tk_text_amount (seal.size, "byte").text, tk_text_amount (seal.segments, "segment").text,
      tk_digest_hex (&seal.top).text, tk_digest_hex (&receipt).text);
  tk_terminal_end_lines ();
  return TRUE;
}

static int
run_seal (const TkCommand *command, char **argv)
{
  g_autofree char *size = NULL, *key_path = NULL, *passphrase_file = NULL, *manifest = NULL;
  gboolean frames = FALSE;
  TkSealRequest request = { .segment_size = TK_DEFAULT_SEGMENT_SIZE };
  const GOptionEntry entries[] = {
    { "frames", 0, 0, G_OPTION_ARG_NONE, &frames,
        "Cover the frames in it, so that it may be remuxed", NULL },
    { "manifest", 0, 0, G_OPTION_ARG_FILENAME, &manifest, "Write this instead of FILE.tkm",
        "NAME.tkm" },
    { "segment-size", 0, 0, G_OPTION_ARG_STRING, &size,
        "Bytes in a segment, with K, M or G if you like (default: 32M)", "SIZE" },
    { "key", 0, 0, G_OPTION_ARG_FILENAME, &key_path, "Sign with this private key", "PEM" },
    { "passphrase-file", 0, 0, G_OPTION_ARG_FILENAME, &passphrase_file,
        "Decrypt the key with its first line", "FILE" },
    { "force", 0, 0, G_OPTION_ARG_NONE, &request.replace, "Replace a manifest that exists", NULL },
    G_OPTION_ENTRY_NULL,
  };
  TkBackendOptions options;
  TkShape shape;
  g_auto (GStrv) paths = tk_command_parse (command, argv, entries, &options, &shape);
  g_autoptr (GError) error = NULL;

  if (!paths)
    return TK_EXIT_TROUBLE;
  if (!paths[0])
    return tk_complain_of_usage (command, "A file is needed");
  if (manifest && paths[1])
    return tk_complain_of_usage (command, "--manifest goes with one file only");
  /* "--force --manifest consult.mp4 other.mp4" is an easy slip, and must not cost a recording. */
  if (manifest && !g_str_has_suffix (manifest, TK_MANIFEST_SUFFIX))
    return tk_complain_of_usage (
        command, "--manifest takes a name that ends in .tkm, and not \"%s\"", manifest);
  if (passphrase_file && !key_path)
    return tk_complain_of_usage (command, "--passphrase-file needs --key");
  if (size &&
      (!tk_text_parse_size (size, &request.segment_size) || request.segment_size < 1 ||
          request.segment_size > TK_MAX_SEGMENT_SIZE))
    return tk_complain_of_usage (command, "--segment-size goes from 1 to 1G, and not \"%s\"", size);

  options.work = tk_size_of_files (paths);
  g_autoptr (TkKey) key = key_path ? tk_key_load (key_path, passphrase_file, &error) : NULL;
  g_autoptr (TkBackend) backend =
      error || frames ? NULL : tk_backend_new (&shape, &options, &error);
  if (error)
    return tk_complain ("%s", error->message);

  int status = 0;
  const TkRecorderOptions recording = { .key = key_path,
    .passphrase_file = passphrase_file,
    .tree = shape.name,
    .backend = options,
    .segment_duration = TK_DEFAULT_SEGMENT_DURATION };

  G_GNUC_UNUSED g_autoptr (TkProgress) progress = tk_progress_start (tk_size_of_files, paths);

  request.key = key;
  request.manifest = manifest;
  request.frames = frames ? &recording : NULL;
  request.demux = tk_demux_by_module;
  for (char **path = paths; *path; path++)
    if (!seal_one (request, *path, backend))
      status = TK_EXIT_TROUBLE;
  return status;
}

const TkCommand tk_command_seal = {
  "seal",
  "FILE...",
  "Write a manifest for files that exist",
  "The manifest of FILE is FILE.tkm. Keep the receipt somewhere else, for verify --expect.\n\n"
  "Examples:\n"
  "  treekeccak seal consult.mp4\n"
  "  treekeccak seal --frames consult.mp4 --manifest consult.frames.tkm\n"
  "  treekeccak seal --segment-size 1M archive/*.mkv\n",
  run_seal,
  "Show no progress, and print only errors",
};
