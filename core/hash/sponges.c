#include "hash/tree.h"

/* Lets each of @count states absorb its own number of blocks. The kernel moves all states in step,
 * so one that has no more input rides along on another's, and is put back afterwards. */
static void
absorb_uneven (const TkKernel *kernel, const TkSponge *sponge, guint64 *states, guint count,
    const guint8 *const *data, const gsize *blocks)
{
  for (gsize done = 0;;) {
    guint next = count;
    gboolean any_idle = FALSE;

    for (guint i = 0; i < count; i++) {
      if (blocks[i] <= done)
        any_idle = TRUE;
      else if (next == count || blocks[i] < blocks[next])
        next = i;
    }
    if (next == count)
      return;

    const guint8 *inputs[TK_MAX_WIDTH];
    guint64 saved[TK_STATE_WORDS * TK_MAX_WIDTH];

    for (guint i = 0; i < kernel->width; i++)
      inputs[i] = data[i < count && blocks[i] > done ? i : next] + done * sponge->rate;
    if (any_idle)
      memcpy (saved, states, tk_kernel_states_size (kernel));

    kernel->absorb (sponge->id, states, inputs, blocks[next] - done, 0);

    for (guint i = 0; any_idle && i < count; i++)
      for (gsize word = 0; blocks[i] <= done && word < TK_STATE_WORDS; word++)
        states[word * kernel->width + i] = saved[word * kernel->width + i];
    done = blocks[next];
  }
}

void
tk_sponges_finish (const TkKernel *kernel, const TkSponge *sponge, guint64 *states,
    const TkSpongeInputs *inputs, guint8 *values)
{
  guint8 tails[TK_MAX_WIDTH][2 * TK_MAX_RATE];
  const guint8 *tail_data[TK_MAX_WIDTH];
  gsize whole_blocks[TK_MAX_WIDTH], tail_blocks[TK_MAX_WIDTH];
  const gsize rate = sponge->rate;

  for (guint i = 0; i < inputs->count; i++) {
    const gsize rest = inputs->size[i] % rate;

    whole_blocks[i] = inputs->size[i] / rate;
    /* Where the suffix fills the block, the padding needs one of its own. */
    tail_blocks[i] = rest + 1 == rate ? 2 : 1;
    tail_data[i] = tails[i];

    memset (tails[i], 0, tail_blocks[i] * rate);
    if (rest > 0)
      memcpy (tails[i], inputs->data[i] + inputs->size[i] - rest, rest);
    tails[i][rest] = inputs->suffix;
    tails[i][rest + 1] = sponge->first_pad;
    tails[i][tail_blocks[i] * rate - 1] |= 0x80;
  }

  absorb_uneven (kernel, sponge, states, inputs->count, inputs->data, whole_blocks);
  absorb_uneven (kernel, sponge, states, inputs->count, tail_data, tail_blocks);

  for (guint i = 0; i < inputs->count; i++) {
    for (gsize word = 0; word < sponge->value_size / 8; word++, values += 8) {
      const guint64 little = GUINT64_TO_LE (states[word * kernel->width + i]);

      memcpy (values, &little, 8);
    }
  }
}

void
tk_sponges_hash (
    const TkKernel *kernel, const TkSponge *sponge, const TkSpongeInputs *inputs, guint8 *values)
{
  _Alignas (64) guint64 states[TK_STATE_WORDS * TK_MAX_WIDTH];

  memset (states, 0, tk_kernel_states_size (kernel));
  tk_sponges_finish (kernel, sponge, states, inputs, values);
}
