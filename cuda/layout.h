/* What the host and the kernels agree on. Plain C, and free of GLib for nvcc's sake. */
#pragma once

#include <stdint.h>

/* A slot holds a default segment whole, whatever the block size. */
#define TK_GPU_SLOT_SIZE (((uint32_t) 32 << 20) + 65536)

/* The table of pieces travels in a kernel's arguments, which may take 4 KiB. */
#define TK_GPU_MAX_PIECES 120

/* Kernels load whole 64-bit words. */
#define TK_GPU_ALIGN(offset) (((offset) + 7) & ~(uint32_t) 7)

/* Chaining values are stored this many bytes apart, whatever their size. */
#define TK_GPU_VALUE_SIZE 64

typedef struct {
  uint32_t rate; /* in bytes; it tells the sponges apart */
  uint32_t height;
  uint32_t degree;
  uint32_t block_size;
  uint32_t leaves;
} TkGpuTree;

/* The part of one message that lies in a slot. A message that takes several slots is broken off
 * between blocks, and each of its pieces is the first in its slot. */
typedef struct {
  uint64_t position; /* of the piece in its message */
  uint32_t offset;   /* of the piece in the slot; aligned */
  uint32_t size;
  uint32_t last; /* whether the message ends here */

  /* A whole message that is on the device already, and aligned, is hashed where it is. Its room in
   * the slot then holds its chaining values. */
  const void *resident;
} TkGpuPiece;
