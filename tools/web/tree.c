/* The tree hash and SHAKE256 for the page, in WebAssembly. It follows docs/format.md, and shares no
 * code with the product, so that each checks the other. Two neighbouring leaves fill a vector. */

#include <stdint.h>

#define EXPORTED __attribute__ ((visibility ("default")))
#define MAX_VALUE 64
#define MAX_DEGREE 16

typedef uint64_t Pair __attribute__ ((vector_size (16)));
typedef Pair State[25];

typedef struct {
  uint32_t rate, rounds, pad;
} Sponge;

/* The message at hand. Its memory is the caller's. */
static struct Tree {
  Sponge sponge;
  uint32_t value_size, height, degree, block, leaves;
  State *states;   /* one for each two leaves */
  uint8_t *values; /* MAX_VALUE bytes for each leaf */
  uint64_t blocks; /* that have been absorbed */
} tree;

static const uint64_t round_constants[24] = { 0x1, 0x8082, 0x800000000000808A, 0x8000000080008000,
  0x808B, 0x80000001, 0x8000000080008081, 0x8000000000008009, 0x8A, 0x88, 0x80008009, 0x8000000A,
  0x8000808B, 0x800000000000008B, 0x8000000000008089, 0x8000000000008003, 0x8000000000008002,
  0x8000000000000080, 0x800A, 0x800000008000000A, 0x8000000080008081, 0x8000000000008080,
  0x80000001, 0x8000000080008008 };

static const int turns[25] = { 0, 1, 62, 28, 27, 36, 44, 6, 55, 20, 3, 10, 43, 25, 39, 41, 45, 15,
  21, 8, 18, 2, 61, 56, 14 };

static inline Pair
turn (Pair word, int bits)
{
  return bits ? word << bits | word >> (64 - bits) : word;
}

/* It works row by row from memory to memory, since a browser has few registers for vectors. The
 * parity of each column is summed on the way. */
static inline __attribute__ ((always_inline)) void
run_round (const Pair *from, Pair *to, Pair parity[5], uint64_t constant)
{
  Pair mix[5];

#pragma unroll
  for (int x = 0; x < 5; x++)
    mix[x] = parity[(x + 4) % 5] ^ turn (parity[(x + 1) % 5], 1);
#pragma unroll
  for (int y = 0; y < 5; y++) {
    Pair row[5];

#pragma unroll
    for (int x = 0; x < 5; x++) {
      const int column = (x + 3 * y) % 5;

      row[x] = turn (from[column + 5 * x] ^ mix[column], turns[column + 5 * x]);
    }
#pragma unroll
    for (int x = 0; x < 5; x++) {
      const Pair word = row[x] ^ (~row[(x + 1) % 5] & row[(x + 2) % 5]) ^ (x + y ? 0 : constant);

      to[x + 5 * y] = word;
      parity[x] = y ? parity[x] ^ word : word;
    }
  }
}

static __attribute__ ((noinline)) void
permute (State state, uint32_t rounds)
{
  static State other;
  Pair parity[5];

#pragma unroll
  for (int x = 0; x < 5; x++)
    parity[x] = state[x] ^ state[x + 5] ^ state[x + 10] ^ state[x + 15] ^ state[x + 20];
  for (uint32_t round = 24 - rounds; round < 24; round += 2) {
    run_round (state, other, parity, round_constants[round]);
    run_round (other, state, parity, round_constants[round + 1]);
  }
}

static void
mix_byte (State state, int lane, uint32_t place, uint8_t byte)
{
  ((uint8_t *) &state[place / 8])[8 * lane + place % 8] ^= byte;
}

static void
squeeze (const State state, int lane, uint8_t *out, uint32_t size)
{
  for (uint32_t i = 0; i < size / 8; i++)
    __builtin_memcpy (out + 8 * i, (const uint8_t *) &state[i] + 8 * lane, 8);
}

/* Ends the input of one lane with @data, and then with @last unless that is negative. */
static void
finish_lane (Sponge sponge, const Pair *start, int lane, const uint8_t *data, uint32_t size,
    int last, uint8_t *out, uint32_t out_size)
{
  State state = { { 0 } };
  uint32_t place = 0;

  if (start)
    __builtin_memcpy (state, start, sizeof state);
  for (uint32_t i = 0; i < size + (last >= 0); i++) {
    mix_byte (state, lane, place++, i < size ? data[i] : (uint8_t) last);
    if (place == sponge.rate) {
      permute (state, sponge.rounds);
      place = 0;
    }
  }
  mix_byte (state, lane, place, (uint8_t) sponge.pad);
  mix_byte (state, lane, sponge.rate - 1, 0x80);
  permute (state, sponge.rounds);
  squeeze (state, lane, out, out_size);
}

EXPORTED void
shake (const uint8_t *data, uint32_t size, uint8_t *out)
{
  finish_lane ((Sponge){ 136, 24, 0x1F }, 0, 0, data, size, -1, out, 32);
}

EXPORTED void
begin (uint32_t rate, uint32_t rounds, uint32_t pad, uint32_t value_size, uint32_t height,
    uint32_t degree, uint32_t block, uint32_t leaves, State *memory)
{
  tree = (struct Tree){ { rate, rounds, pad }, value_size, height, degree, block, leaves, memory,
    (uint8_t *) (memory + leaves / 2) };
}

/* That of the next two blocks. */
static Pair *
next_state (void)
{
  Pair *state = tree.states[tree.blocks % tree.leaves / 2];

  if (tree.blocks < tree.leaves)
    __builtin_memset (state, 0, sizeof (State));
  return state;
}

/* Takes as many pairs of blocks as there are in @size bytes. */
EXPORTED void
absorb (const uint8_t *data, uint32_t size)
{
  const uint32_t block = tree.block, rate = tree.sponge.rate;

  for (; size >= 2 * block; size -= 2 * block, data += 2 * block, tree.blocks += 2) {
    Pair *state = next_state ();

    for (const uint8_t *left = data; left < data + block; left += rate) {
      for (uint32_t i = 0; i < rate / 8; i++) {
        uint64_t words[2];

        __builtin_memcpy (&words[0], left + 8 * i, 8);
        __builtin_memcpy (&words[1], left + block + 8 * i, 8);
        state[i] ^= (Pair){ words[0], words[1] };
      }
      permute (state, tree.sponge.rounds);
    }
  }
}

/* Returns how many leaves have their values. The others have no data. */
static uint32_t
finish_leaves (const uint8_t *rest, uint32_t size)
{
  const Pair *open = next_state ();
  const uint32_t used = tree.blocks < tree.leaves ? (uint32_t) tree.blocks + 2 : tree.leaves;
  const uint32_t first = size < tree.block ? size : tree.block, each = tree.value_size;
  uint8_t *value = tree.values;

  for (Pair *state = *tree.states; value < tree.values + used * each;
       state += 25, value += 2 * each) {
    if (state == open) {
      finish_lane (tree.sponge, state, 0, rest, first, 0, value, each);
      finish_lane (tree.sponge, state, 1, rest + first, size - first, 0, value + each, each);
      continue;
    }
    state[0] ^= (uint64_t) tree.sponge.pad << 8;
    state[tree.sponge.rate / 8 - 1] ^= (uint64_t) 1 << 63;
    permute (state, tree.sponge.rounds);
    squeeze (state, 0, value, each);
    squeeze (state, 1, value + each, each);
  }
  return used;
}

/* Takes the last @size bytes of the message, and gives its digest. */
EXPORTED void
finish (const uint8_t *data, uint32_t size, uint8_t *out)
{
  const uint32_t rest = size % (2 * tree.block), each = tree.value_size, degree = tree.degree;
  uint8_t empty[MAX_VALUE], node[MAX_DEGREE * MAX_VALUE + 14];

  absorb (data, size);
  const uint64_t total = tree.blocks * tree.block + rest;
  uint32_t count = finish_leaves (data + size - rest, rest);
  finish_lane (tree.sponge, 0, 0, 0, 0, 0, empty, each);

  for (uint32_t level = 1;; level++) {
    for (; count % degree != 0; count++)
      __builtin_memcpy (tree.values + count * each, empty, each);
    if (level == tree.height)
      break;

    count /= degree;
    for (uint32_t i = 0; i < count; i++)
      finish_lane (tree.sponge, 0, 0, tree.values + i * degree * each, degree * each, 1,
          tree.values + i * each, each);
    for (uint32_t i = 0; i < degree; i++)
      __builtin_memcpy (node + i * each, empty, each);
    finish_lane (tree.sponge, 0, 0, node, degree * each, 1, empty, each);
  }

  uint8_t *shape = node + degree * each;
  __builtin_memcpy (node, tree.values, degree * each);
  __builtin_memcpy (shape, &total, 8);
  __builtin_memcpy (shape + 8, &tree.block, 4);
  shape[12] = (uint8_t) tree.height;
  shape[13] = (uint8_t) degree;
  finish_lane (tree.sponge, 0, 0, node, degree * each + 14, 2, out, 32);
}
