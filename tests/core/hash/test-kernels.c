/* Holds each kernel that this CPU runs to the portable one, and to a known answer. Prints TAP.
 *
 *   test-kernels [SEED]
 *
 * It calls nothing in GLib, so that tests/cross-arm.sh can link it with libc alone.
 */
#include "hash/kernels/kernel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TRIALS 64
#define MAX_BLOCKS 9
#define MAX_MISALIGNMENT 64

typedef struct {
  _Alignas (sizeof (guint64) * TK_MAX_WIDTH) guint64 words[TK_STATE_WORDS * TK_MAX_WIDTH];
} States;

static guint64 random_state = 1;
static guint tests, failures;

/* SplitMix64 */
static guint64
random_word (void)
{
  guint64 word = random_state += 0x9e3779b97f4a7c15;

  word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
  word = (word ^ word >> 27) * 0x94d049bb133111eb;
  return word ^ word >> 31;
}

static void
absorb_in_one_lane (States *states, guint width, guint lane, const TkSponge *sponge,
    const guint8 *input, gsize blocks)
{
  guint64 state[TK_STATE_WORDS];

  for (gsize word = 0; word < TK_STATE_WORDS; word++)
    state[word] = states->words[word * width + lane];
  tk_kernel_portable.absorb (sponge->id, state, &input, blocks, 0);
  for (gsize word = 0; word < TK_STATE_WORDS; word++)
    states->words[word * width + lane] = state[word];
}

/* Each input ends with its allocation, where AddressSanitizer sees a load that goes too far. The
 * words after a narrow kernel's states are compared too, which shows a stray store. */
static gboolean
agrees_once (const TkKernel *kernel, const TkSponge *sponge, gsize blocks)
{
  guint8 *allocations[TK_MAX_WIDTH] = { NULL };
  const guint8 *inputs[TK_MAX_WIDTH];
  States found, expected;

  for (gsize i = 0; i < G_N_ELEMENTS (found.words); i++)
    found.words[i] = expected.words[i] = random_word ();

  for (guint lane = 0; lane < kernel->width; lane++) {
    const gsize misalignment = 1 + random_word () % MAX_MISALIGNMENT;
    const gsize size = misalignment + blocks * sponge->rate;

    if (!(allocations[lane] = malloc (size)))
      abort ();
    for (gsize i = 0; i < size; i++)
      allocations[lane][i] = (guint8) random_word ();
    inputs[lane] = allocations[lane] + misalignment;
    absorb_in_one_lane (&expected, kernel->width, lane, sponge, inputs[lane], blocks);
  }
  kernel->absorb (sponge->id, found.words, inputs, blocks, (guint32) random_word ());

  for (guint lane = 0; lane < kernel->width; lane++)
    free (allocations[lane]);
  return memcmp (found.words, expected.words, sizeof found.words) == 0;
}

static gboolean
agrees_with_portable (const TkKernel *kernel, const TkSponge *sponge)
{
  for (guint trial = 0; trial < TRIALS; trial++) {
    const gsize blocks = trial % (MAX_BLOCKS + 1);

    if (!agrees_once (kernel, sponge, blocks)) {
      printf ("# trial %u, of %zu blocks, differs\n", trial, blocks);
      return FALSE;
    }
  }
  return TRUE;
}

static gboolean
gives_shake256_of_abc (const TkKernel *kernel)
{
  static const guint64 answer[] = { 0x77a8601360663348, 0x4d11c40c0863681c, 0xeee1f1f83045b48d,
    0x39578be737ea944f };
  static const guint8 block[136] = { 'a', 'b', 'c', 0x1F, [135] = 0x80 };
  const guint8 *inputs[TK_MAX_WIDTH];
  States states = { { 0 } };

  for (guint lane = 0; lane < kernel->width; lane++)
    inputs[lane] = block;
  kernel->absorb (TK_SPONGE_SHAKE256, states.words, inputs, 1, 0);

  for (gsize i = 0; i < G_N_ELEMENTS (answer) * kernel->width; i++)
    if (states.words[i] != answer[i / kernel->width])
      return FALSE;
  return TRUE;
}

static void
report (gboolean passed, const TkKernel *kernel, const char *name)
{
  failures += !passed;
  printf ("%s %u /%s/%s\n", passed ? "ok" : "not ok", ++tests, kernel->name, name);
}

int
main (int argc, char **argv)
{
  static const char *const sponges[] = { "shake256", "keccak576", "turboshake128" };

  if (argc > 1)
    random_state = strtoull (argv[1], NULL, 0);
  printf ("# seed %" G_GUINT64_FORMAT "\n", random_state);

  for (const TkKernel *const *kernel = tk_kernel_list (); *kernel; kernel++) {
    report (gives_shake256_of_abc (*kernel), *kernel, "known-answer");
    for (gsize i = 0; i < G_N_ELEMENTS (sponges); i++)
      report (
          agrees_with_portable (*kernel, tk_shape_find_sponge (sponges[i])), *kernel, sponges[i]);
  }
  printf ("1..%u\n", tests);
  return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
