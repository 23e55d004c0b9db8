/* The ways of sharing one Keccak-f[1600] state among threads (Lee et al., IV-A). A team has
 *
 *   size, per_warp  its threads, and how many teams a warp holds
 *   words           how many words of the state each thread has, and index (i), which ones
 *   add (i, value), value (i), round (number)
 *   shared_words    the 32-bit words of shared memory that a warp needs
 */
#pragma once

#include "../warp.cuh"

struct OneThread {
  static constexpr unsigned size = 1, per_warp = WARP, words = 25, shared_words = 1;
  Word state[25] = {};

  __device__ __forceinline__ OneThread (uint32_t *)
  {
  }
  __device__ __forceinline__ unsigned index (unsigned i) const
  {
    return i;
  }
  __device__ __forceinline__ void add (unsigned i, Word value)
  {
    state[i] ^= value;
  }
  __device__ __forceinline__ Word value (unsigned i) const
  {
    return state[i];
  }
  __device__ __forceinline__ void round (int number)
  {
    keccak_round (state, round_constants[number]);
  }
};

/* Not in the paper. */
struct Shuffles {
  static constexpr unsigned size = WARP, per_warp = 1, words = 1, shared_words = 1;
  WarpState state;

  __device__ __forceinline__ Shuffles (uint32_t *)
  {
  }
  __device__ __forceinline__ unsigned index (unsigned) const
  {
    return state.index;
  }
  __device__ __forceinline__ void add (unsigned, Word value)
  {
    state.word ^= value;
  }
  __device__ __forceinline__ Word value (unsigned) const
  {
    return state.word;
  }
  __device__ __forceinline__ void round (int number)
  {
    state.round (round_constants[number]);
  }
};

/* A board is where the teams of a warp show their words to one another: five rows of five for each
 * state, and a sixth row for its parities. This one is an array of 64-bit words, as in the paper.
 */
template <unsigned Size> struct PlainBoard {
  static constexpr unsigned shared_words = 2 * 30 * (WARP / Size);
  Word *own;

  __device__ __forceinline__ PlainBoard (uint32_t *memory)
      : own ((Word *) memory + threadIdx.x % WARP / Size * 30)
  {
  }
  __device__ __forceinline__ void put (unsigned x, unsigned y, Word value)
  {
    own[x + 5 * y] = value;
  }
  __device__ __forceinline__ Word get (unsigned x, unsigned y) const
  {
    return own[x + 5 * y];
  }
};

/* Shared memory has 32 banks of 32 bits, so the halves of a word lie apart, and each thread of a
 * warp can have a bank to itself. 25 threads simply take the first 25. Teams of five get five banks
 * each, in which (x, y) has number x + y: that differs along a row, a column, and what pi makes of
 * either. */
template <unsigned Size> struct BankedBoard {
  static constexpr unsigned half = Size == 5 ? 6 * WARP : WARP, shared_words = 2 * half;
  uint32_t *own;

  __device__ __forceinline__ BankedBoard (uint32_t *memory)
      : own (memory + threadIdx.x % WARP / Size * 5)
  {
  }

  __device__ __forceinline__ uint32_t *at (unsigned x, unsigned y) const
  {
    return own + (Size == 5 ? (x + y) % 5 + WARP * y : x + 5 * y);
  }

  __device__ __forceinline__ void put (unsigned x, unsigned y, Word value)
  {
    at (x, y)[0] = value.x;
    at (x, y)[half] = value.y;
  }

  __device__ __forceinline__ Word get (unsigned x, unsigned y) const
  {
    return { at (x, y)[0], at (x, y)[half] };
  }
};

constexpr unsigned PARITIES = 5;

/* The paper looks indices up in constant memory for each round. They depend only on the thread, so
 * here the compiler keeps them in registers. */
template <unsigned Size, template <unsigned> class Board> struct SharedTeam {
  static constexpr unsigned size = Size, per_warp = WARP / Size, words = 25 / Size;
  static constexpr unsigned shared_words = Board<Size>::shared_words;
  Board<Size> board;
  const unsigned member = threadIdx.x % WARP % Size;
  Word own[words] = {};
  unsigned rho[words];

  __device__ __forceinline__ SharedTeam (uint32_t *memory) : board (memory)
  {
  }
  __device__ __forceinline__ void add (unsigned i, Word value)
  {
    own[i] ^= value;
  }
  __device__ __forceinline__ Word value (unsigned i) const
  {
    return own[i];
  }

  /* The threads that are in no team have left. */
  static __device__ __forceinline__ void meet ()
  {
    __syncwarp ((1u << per_warp * Size) - 1);
  }

  __device__ __forceinline__ Word sum_column (unsigned x) const
  {
    return logic<XOR3> (logic<XOR3> (board.get (x, 0), board.get (x, 1), board.get (x, 2)),
        board.get (x, 3), board.get (x, 4));
  }

  /* Theta, rho and pi for the word @i, which is (x, y). */
  __device__ __forceinline__ void move (unsigned i, unsigned x, unsigned y, Word left, Word right)
  {
    board.put (
        y, (2 * x + 3 * y) % 5, rotate_by (logic<XOR3> (own[i], left, rotate (right, 1)), rho[i]));
  }

  __device__ __forceinline__ Word chi (unsigned x, unsigned y) const
  {
    return logic<CHI> (board.get (x, y), board.get ((x + 1) % 5, y), board.get ((x + 2) % 5, y));
  }

  __device__ __forceinline__ void iota (int number)
  {
    own[0] ^= to_word (member == 0 ? round_constants[number] : 0);
  }
};

/* A thread has the words of one x. */
template <template <unsigned> class Board> struct Sheets : SharedTeam<5, Board> {
  using Team = SharedTeam<5, Board>;
  using Team::board, Team::member, Team::own;

  __device__ __forceinline__ Sheets (uint32_t *memory) : Team (memory)
  {
#pragma unroll
    for (unsigned y = 0; y < 5; y++)
      this->rho[y] = rho_offsets[index (y)];
  }

  __device__ __forceinline__ unsigned index (unsigned y) const
  {
    return member + 5 * y;
  }

  __device__ __forceinline__ void round (int number)
  {
    board.put (
        member, PARITIES, logic<XOR3> (logic<XOR3> (own[0], own[1], own[2]), own[3], own[4]));
    Team::meet ();

    const Word left = board.get ((member + 4) % 5, PARITIES),
               right = board.get ((member + 1) % 5, PARITIES);
#pragma unroll
    for (unsigned y = 0; y < 5; y++)
      this->move (y, member, y, left, right);
    Team::meet ();

#pragma unroll
    for (unsigned y = 0; y < 5; y++)
      own[y] = this->chi (member, y);
    this->iota (number);
  }
};

/* A thread has the words of one y. */
template <template <unsigned> class Board> struct Planes : SharedTeam<5, Board> {
  using Team = SharedTeam<5, Board>;
  using Team::board, Team::member, Team::own;

  __device__ __forceinline__ Planes (uint32_t *memory) : Team (memory)
  {
#pragma unroll
    for (unsigned x = 0; x < 5; x++)
      this->rho[x] = rho_offsets[index (x)];
  }

  __device__ __forceinline__ unsigned index (unsigned x) const
  {
    return x + 5 * member;
  }

  __device__ __forceinline__ void round (int number)
  {
    Word row[5];

#pragma unroll
    for (unsigned x = 0; x < 5; x++)
      board.put (x, member, own[x]);
    Team::meet ();
    board.put (member, PARITIES, this->sum_column (member));
    Team::meet ();

#pragma unroll
    for (unsigned x = 0; x < 5; x++)
      row[x] = board.get (x, PARITIES);
#pragma unroll
    for (unsigned x = 0; x < 5; x++)
      this->move (x, x, member, row[(x + 4) % 5], row[(x + 1) % 5]);
    Team::meet ();

#pragma unroll
    for (unsigned x = 0; x < 5; x++)
      row[x] = board.get (x, member);
#pragma unroll
    for (unsigned x = 0; x < 5; x++)
      own[x] = logic<CHI> (row[x], row[(x + 1) % 5], row[(x + 2) % 5]);
    this->iota (number);
  }
};

/* A thread has one word. */
template <template <unsigned> class Board> struct Lanes : SharedTeam<25, Board> {
  using Team = SharedTeam<25, Board>;
  using Team::board, Team::member, Team::own;

  __device__ __forceinline__ Lanes (uint32_t *memory) : Team (memory)
  {
    this->rho[0] = rho_offsets[member];
  }
  __device__ __forceinline__ unsigned index (unsigned) const
  {
    return member;
  }

  __device__ __forceinline__ void round (int number)
  {
    const unsigned x = member % 5, y = member / 5;

    board.put (x, y, own[0]);
    Team::meet ();
    const Word parity = this->sum_column (x);
    if (y == 0)
      board.put (x, PARITIES, parity);
    Team::meet ();
    this->move (0, x, y, board.get ((x + 4) % 5, PARITIES), board.get ((x + 1) % 5, PARITIES));
    Team::meet ();
    own[0] = this->chi (x, y);
    Team::meet ();
    this->iota (number);
  }
};
