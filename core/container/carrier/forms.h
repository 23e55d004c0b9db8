/* How each container wraps the payload of a carrier. Each has a file of its own. */
#pragma once

#include "container/carrier/carrier.h"
#include "container/container.h"

typedef struct {
  GByteArray *tail;
  gsize payload_end; /* in the tail, where more follows the payload; else 0 */
  TkPatch patch;
} TkWrapping;

/* The payload is dealt out to cells, each behind a head, and ends with the last of them. */
typedef struct {
  gsize head;
  gsize room; /* for payload in a cell; 0 where one cell takes it all */
} TkCells;

typedef struct {
  char name[4]; /* in the footer */
  const TkContainer *container;
  TkCells cells;

  /* Optional, where a container has several forms. */
  gboolean (*fits) (TkInput *recording);

  /* Returns why @recording cannot take a carrier, or NULL. */
  const char *(*wrap) (TkInput *recording, const GByteArray *payload, TkWrapping *wrapping);

  /* Optional. The patch that undoes that of a tail of @size bytes. */
  TkPatch (*unpatch) (TkInput *file, guint64 size);
} TkCarrierForm;

extern const TkCarrierForm tk_carrier_mp4, tk_carrier_matroska, tk_carrier_ts, tk_carrier_m2ts;

/* The size of the index of fragments that ends an MP4, or 0. */
guint64 tk_mp4_measure_last_index (TkInput *file);

void tk_write_big_endian (guint8 *bytes, gsize count, guint64 value);
