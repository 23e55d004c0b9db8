#include "container/demuxer.h"

#include <dlfcn.h>

/* The module lies beside this library, in a build folder as in an installation. */
TkDemuxed
tk_demux (const TkDemuxJob *job, GError **error)
{
  static const char anchor = 0;
  Dl_info self;

  if (!job->input->can_seek) {
    tk_fail_to (error, TK_ERROR_READ, "find the frames in", job->input->path,
        "This takes a stream that can seek");
    return TK_DEMUXED_FAILED;
  }
  if (!TK_HAS_FFMPEG || !dladdr (&anchor, &self)) {
    tk_fail (error, TK_ERROR_READ, "This build has no FFmpeg to find frames with");
    return TK_DEMUXED_UNABLE;
  }

  g_autofree char *folder = g_path_get_dirname (self.dli_fname);
  g_autofree char *path = g_build_filename (folder, "ffmpeg.so", NULL);
  void *module = dlopen (path, RTLD_LAZY);
  const TkDemuxFunction demux = module ? (TkDemuxFunction) dlsym (module, "tk_ffmpeg_demux") : NULL;

  if (demux)
    return demux (job, error);
  tk_fail (error, TK_ERROR_READ, "Cannot load FFmpeg: %s", dlerror ());
  return TK_DEMUXED_UNABLE;
}
