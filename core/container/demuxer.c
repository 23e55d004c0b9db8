#include "container/demuxer.h"

#include "base/module.h"

TkDemuxed
tk_demux (const TkDemuxJob *job, GError **error)
{
  if (!job->input->can_seek) {
    tk_fail_to (error, TK_ERROR_READ, "find the frames in", job->input->path,
        "This takes a stream that can seek");
    return TK_DEMUXED_FAILED;
  }
  if (!TK_HAS_FFMPEG) {
    tk_fail (error, TK_ERROR_READ, "This build has no FFmpeg to find frames with");
    return TK_DEMUXED_UNABLE;
  }

  const TkDemuxFunction demux =
      (TkDemuxFunction) tk_module_find ("FFmpeg", "ffmpeg.so", "tk_ffmpeg_demux", error);
  return demux ? demux (job, error) : TK_DEMUXED_UNABLE;
}
