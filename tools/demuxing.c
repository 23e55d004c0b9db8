#include "demuxing.h"

#include <dlfcn.h>

#define MODULE "ffmpeg.so"

/* A command that is run from its build folder must not get the module of an installed one. */
static char *
find_module (void)
{
  g_autofree char *self = g_file_read_link ("/proc/self/exe", NULL);
  g_autofree char *folder = g_path_get_dirname (self ? self : TK_MODULE_DIR "/" MODULE);
  g_autofree char *built = g_build_filename (folder, "demux", MODULE, NULL);

  return g_file_test (built, G_FILE_TEST_EXISTS) ? g_steal_pointer (&built)
                                                 : g_build_filename (TK_MODULE_DIR, MODULE, NULL);
}

TkDemuxed
tk_demux_by_module (
    const TkInput *input, TkManifest *manifest, const TkFrameTaker *taker, GError **error)
{
  static TkDemuxFunction loaded;

  if (!TK_HAS_FFMPEG) {
    g_set_error (error, TK_ERROR, TK_ERROR_READ, "This build has no FFmpeg to find frames with");
    return TK_DEMUXED_UNABLE;
  }
  if (!loaded) {
    g_autofree char *path = find_module ();
    void *module = dlopen (path, RTLD_LAZY);

    loaded = module ? (TkDemuxFunction) dlsym (module, "tk_demux") : NULL;
  }
  if (loaded)
    return loaded (input, manifest, taker, error);

  g_set_error (error, TK_ERROR, TK_ERROR_READ, "Cannot load FFmpeg: %s", dlerror ());
  return TK_DEMUXED_UNABLE;
}
