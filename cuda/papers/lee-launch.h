/* The way from C into the kernels of Lee et al. */
#pragma once

#include <cuda_runtime_api.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TK_LEE_RATE 128
#define TK_LEE_VALUE_SIZE 64
#define TK_LEE_MAX_LEVELS 19

typedef enum {
  TK_LEE_ONE_THREAD,
  TK_LEE_SHEETS,
  TK_LEE_PLANES,
  TK_LEE_LANES,
  TK_LEE_SHUFFLES,
  TK_LEE_INTERLEAVED,
  TK_LEE_TEAMS,
} TkLeeTeam;

/* Over the 24 rounds. */
typedef enum {
  TK_LEE_WHILE,    /* tested at the top, with a jump back */
  TK_LEE_INVERTED, /* tested at the bottom */
  TK_LEE_PAIRS,    /* and two rounds at a time */
  TK_LEE_UNROLLED,
  TK_LEE_LOOPS,
} TkLeeLoop;

typedef struct {
  TkLeeTeam team;
  TkLeeLoop loop;
  int prefetch;
  int plain_layout; /* of shared memory, with its bank conflicts */
} TkLeeKernel;

/* One level of a tree. Its input is dealt out to @sponges in blocks, which makes the leaves; and
 * the nodes too, whose block is their children. This launch takes @count of them from @first on. */
typedef struct {
  const uint8_t *input; /* can be read to the end of its last word */
  uint64_t size;
  uint32_t block_size;
  uint32_t sponges;
  uint32_t suffix;
  uint8_t *values;
  uint32_t first, count;
} TkLeeLevel;

typedef struct {
  uint32_t count;
  TkLeeLevel levels[TK_LEE_MAX_LEVELS];
} TkLeeLevels;

cudaError_t tk_lee_launch_level (
    const TkLeeKernel *kernel, const TkLeeLevel *level, cudaStream_t stream);

/* Launches a kernel that launches the levels in turn, and writes its cudaError_t to @status. */
cudaError_t tk_lee_launch_manager (
    const TkLeeKernel *kernel, const TkLeeLevels *levels, int *status, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
