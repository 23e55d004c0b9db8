/* Picks one of the kernels of Lee et al. */
#include "interleaved.cuh"
#include "lee-level.cuh"
#include "lee-teams.cuh"

namespace
{

struct Variant {
  void (*hash) (TkLeeLevel);
  void (*manage) (TkLeeLevels, int *);
  unsigned (*count_blocks) (const TkLeeLevel &);
};

template <class Team, TkLeeLoop Loop, bool Prefetch>
constexpr Variant variant = { hash_level<Team, Loop, Prefetch>, manage_levels<Team, Loop, Prefetch>,
  count_blocks<Team> };

template <class Team>
Variant
pick_for (const TkLeeKernel &kernel)
{
  const Variant all[TK_LEE_LOOPS][2] = {
    { variant<Team, TK_LEE_WHILE, false>, variant<Team, TK_LEE_WHILE, true> },
    { variant<Team, TK_LEE_INVERTED, false>, variant<Team, TK_LEE_INVERTED, true> },
    { variant<Team, TK_LEE_PAIRS, false>, variant<Team, TK_LEE_PAIRS, true> },
    { variant<Team, TK_LEE_UNROLLED, false>, variant<Team, TK_LEE_UNROLLED, true> },
  };

  return all[kernel.loop][kernel.prefetch != 0];
}

template <template <template <unsigned> class> class Team>
Variant
pick_board (const TkLeeKernel &kernel)
{
  return kernel.plain_layout ? pick_for<Team<PlainBoard>> (kernel)
                             : pick_for<Team<BankedBoard>> (kernel);
}

Variant
pick (const TkLeeKernel &kernel)
{
  constexpr Variant (*pickers[TK_LEE_TEAMS]) (const TkLeeKernel &) = { pick_for<OneThread>,
    pick_board<Sheets>, pick_board<Planes>, pick_board<Lanes>, pick_for<Shuffles>,
    pick_for<Interleaved> };

  return pickers[kernel.team](kernel);
}

} // namespace

cudaError_t
tk_lee_launch_level (const TkLeeKernel *kernel, const TkLeeLevel *level, cudaStream_t stream)
{
  const Variant chosen = pick (*kernel);
  void *arguments[] = { (void *) level };

  return cudaLaunchKernel (
      chosen.hash, chosen.count_blocks (*level), LEVEL_THREADS, arguments, 0, stream);
}

cudaError_t
tk_lee_launch_manager (
    const TkLeeKernel *kernel, const TkLeeLevels *levels, int *status, cudaStream_t stream)
{
  void *arguments[] = { (void *) levels, &status };

  return cudaLaunchKernel (pick (*kernel).manage, 1, 1, arguments, 0, stream);
}
