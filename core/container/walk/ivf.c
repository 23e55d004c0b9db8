/* IVF: a header, and frames that each have a size and a time. */
#include "container/walk/walk.h"

#define HEADER_SIZE 32
#define FRAME_HEAD_SIZE 12

void
tk_walk_ivf (TkWalk *walk)
{
  TkDeclaredTrack *track =
      tk_walk_add_track (walk, 0, (TkRange){ 0, HEADER_SIZE }, TK_MEDIUM_VIDEO);

  /* Some players skip as much as the header says that it has, and others always the same. */
  if (!tk_walk_has (walk, 0, "DKIF") || tk_walk_little (walk, 4, 2) != 0 ||
      tk_walk_little (walk, 6, 2) != HEADER_SIZE)
    tk_walk_doubt (walk, 0, HEADER_SIZE, "the header is of an unknown version or size");

  for (guint64 at = HEADER_SIZE, size; at < walk->size && !tk_walk_has_doubts (walk);
       at += FRAME_HEAD_SIZE + size) {
    size = tk_walk_little (walk, at, 4);
    track->packets++;
    track->size += size;
    if (at + FRAME_HEAD_SIZE + size > walk->size)
      tk_walk_doubt (walk, at, walk->size, "a frame is cut short by the end of the file");
  }
}
