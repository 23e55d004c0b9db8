/* The walk of Matroska and WebM. matroska-elements.c has the tables, and the other files what takes
 * each element. */
#pragma once

#include "container/walk/elements.h"
#include "frames/frames.h"

/* In seconds. A file's times may leave out this much of sound, since encoders pad it. */
#define TK_MATROSKA_SOUND_SLACK 0.15

/* An element of the Segment. Times are in the file's own ticks. */
typedef struct {
  guint64 start;
  guint32 id;
  gint64 first, last; /* of the blocks of a Cluster */
} TkMatroskaPlace;

/* A block of video at which a player can start, or a place that an index points to. */
typedef struct {
  guint64 cluster;
  guint64 offset; /* of the block or its group in that; 0 where a cue does not say */
  guint64 track;
  gint64 time;
} TkMatroskaPoint;

typedef struct {
  GArray *places; /* of TkMatroskaPlace */
  GArray *seeks;  /* of TkMatroskaPlace: where the SeekHeads say that they are */
  GArray *keys;   /* these two are of TkMatroskaPoint */
  GArray *cues;

  double tick;      /* in seconds */
  guint64 clusters; /* that have ended */
  gint64 cluster_time;
  gint64 first, last;               /* of the blocks in the open Cluster */
  TkRange configs[TK_MAX_TRACKS];   /* the CodecPrivate of each track */
  gint64 starts[TK_MAX_TRACKS];     /* of each track */
  gint64 longest[TK_MEDIUM_TITLES]; /* of the tracks of each medium, up to the last block */
} TkMatroska;

/* Reads a number whose first byte tells its size, less its marker; and moves @at past it. Returns
 * G_MAXUINT64 where it is all ones, and sets @size to 0 where there is none. */
guint64 tk_ebml_read_number (TkWalk *walk, guint64 *at, guint *size);

/* The text of @element, to be freed. It is empty for NULL, and cut short past 64 bytes. */
char *tk_ebml_read_text (const TkElement *element);
double tk_ebml_read_float (const TkElement *element, double usual);

/* In matroska-tracks.c. */
void tk_matroska_take_track (TkElement *entry);

/* In matroska-blocks.c. */
void tk_matroska_take_time (TkElement *timestamp);
void tk_matroska_take_simple_block (TkElement *block);
void tk_matroska_take_group (TkElement *group);

/* In matroska-index.c. */
void tk_matroska_take_place (TkElement *element);
void tk_matroska_take_seek (TkElement *seek);
void tk_matroska_take_cue (TkElement *positions);
void tk_matroska_check_segment (TkElement *segment);
