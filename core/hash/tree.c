/* Neighbouring leaves form a group, one leaf for each state of the kernel. Their blocks lie side by
 * side in the message, and that stretch is a unit: unit u belongs to group u mod groups. Only whole
 * units are absorbed, so the vectors are always full. The rest is carried to the next call. */
#include "hash/tree.h"

#include "hash/workers.h"

/* What a task takes from a stripe at once: worth the cost of a read(), and inside the L2 cache. */
#define RUN_SIZE ((gsize) 144 * 1024)

/* Ending a group takes about a microsecond, and waking a thread takes tens. */
#define GROUPS_PER_TASK 64

struct _TkTree {
  const TkShape *shape;
  const TkKernel *kernel;
  guint threads;
  TkEmptyValues empty;

  gsize group_leaves;
  gsize groups;
  gsize unit_size;
  gsize run_units;

  TkPages *memory;
  guint8 *states;    /* of each group; stale until the group's first unit */
  guint8 *values[2]; /* of one level and the next, in turn */
  guint8 *scratch;   /* a run for each worker */
  guint8 *carry;

  guint64 units;
  gsize carried;
};

typedef struct {
  TkTree *tree;
  const TkSource *sources;
  guint count;
  guint64 units;
  guint64 step; /* from a task's run to its next, in units */
  int failure;
} Absorption;

typedef struct {
  TkTree *tree;
  guint level;
  gsize nodes; /* those that have data; the rest are empty subtrees */
} Level;

static gsize
divide_up (guint64 amount, gsize divisor)
{
  return (amount + divisor - 1) / divisor;
}

void
tk_tree_empty_values (const TkShape *shape, TkEmptyValues *empty)
{
  const gsize value_size = shape->sponge->value_size;
  guint8 children[TK_MAX_DEGREE * TK_MAX_VALUE_SIZE];
  TkSpongeInputs inputs = { .count = 1, .data = { children }, .suffix = TK_SUFFIX_LEAF };

  for (guint level = 0; level < shape->height; level++) {
    tk_sponges_hash (&tk_kernel_portable, shape->sponge, &inputs, empty->level[level]);

    for (guint child = 0; child < shape->degree; child++)
      memcpy (children + child * value_size, empty->level[level], value_size);
    inputs.size[0] = shape->degree * value_size;
    inputs.suffix = TK_SUFFIX_NODE;
  }
}

TkTree *
tk_tree_new (const TkShape *shape, const TkKernel *kernel, guint threads, GError **error)
{
  TkTree tree = { .shape = shape, .kernel = kernel, .threads = threads };

  tree.group_leaves = MIN (kernel->width, shape->leaves);
  tree.groups = shape->leaves / tree.group_leaves;
  tree.unit_size = tree.group_leaves * shape->block_size;
  tree.run_units = MAX (RUN_SIZE / tree.unit_size, 1);
  tk_tree_empty_values (shape, &tree.empty);

  const gsize states_size = tree.groups * tk_kernel_states_size (kernel);
  const gsize values_size = shape->leaves * shape->sponge->value_size;
  const gsize scratch_size = threads * tree.run_units * tree.unit_size;

  tree.memory = tk_pages_new (states_size + 2 * values_size + scratch_size + tree.unit_size, error);
  if (!tree.memory)
    return NULL;
  tree.states = tree.memory->data;
  tree.values[0] = tree.states + states_size;
  tree.values[1] = tree.values[0] + values_size;
  tree.scratch = tree.values[1] + values_size;
  tree.carry = tree.scratch + scratch_size;
  return g_memdup2 (&tree, sizeof tree);
}

void
tk_tree_free (TkTree *tree)
{
  if (!tree)
    return;
  tk_pages_free (tree->memory);
  g_free (tree);
}

static guint64 *
group_states (const TkTree *tree, gsize group, gboolean fresh)
{
  const gsize size = tk_kernel_states_size (tree->kernel);
  void *states = tree->states + group * size;

  return fresh ? memset (states, 0, size) : states;
}

/* Returns @size bytes from @position of the carry followed by the sources: in place where they lie
 * in one stretch of memory, else gathered into @buffer. */
static const guint8 *
fetch (Absorption *job, guint64 position, gsize size, guint8 *buffer)
{
  const TkSource carry = tk_source_memory (job->tree->carry, job->tree->carried);
  gsize got = 0;

  for (guint i = 0; i <= job->count && got < size; i++) {
    const TkSource *source = i == 0 ? &carry : &job->sources[i - 1];

    if (position >= source->size) {
      position -= source->size;
      continue;
    }

    const gsize part = MIN (size - got, source->size - position);
    const guint8 *in_place = part == size ? tk_source_peek (source, position, size) : NULL;
    if (in_place)
      return in_place;

    const int failure = tk_source_read (source, position, part, buffer + got);
    if (failure)
      g_atomic_int_set (&job->failure, failure);
    got += part;
    position = 0;
  }
  return buffer;
}

static void
absorb_unit (const TkTree *tree, guint64 unit, const guint8 *data, gsize units_to_next)
{
  const TkShape *shape = tree->shape;
  const guint8 *inputs[TK_MAX_WIDTH];

  /* A tree with fewer leaves than the kernel has states lets the spare ones repeat. */
  for (gsize i = 0; i < tree->kernel->width; i++)
    inputs[i] = data + (i & (tree->group_leaves - 1)) * shape->block_size;

  tree->kernel->absorb (shape->sponge->id,
      group_states (tree, unit & (tree->groups - 1), unit < tree->groups), inputs,
      shape->block_size / shape->sponge->rate, units_to_next * tree->unit_size);
}

/* A task follows one run of groups through every stripe, so no two tasks share a state. */
static void
absorb_run (gpointer data, gsize index, guint worker)
{
  Absorption *job = data;
  const TkTree *tree = job->tree;
  guint8 *scratch = tree->scratch + worker * tree->run_units * tree->unit_size;
  const guint64 start = index * tree->run_units;
  const gsize run_units = MIN (tree->run_units, job->step - start);

  for (guint64 first = start; first < job->units; first += job->step) {
    const gsize units = MIN (run_units, job->units - first);
    const guint8 *run = fetch (job, first * tree->unit_size, units * tree->unit_size, scratch);

    if (g_atomic_int_get (&job->failure))
      return;
    /* Each unit prefetches the next, which after a run is in the next stripe. */
    const gboolean goes_on = run != scratch && first + job->step < job->units;
    for (gsize i = 0; i < units; i++)
      absorb_unit (tree, tree->units + first + i, run + i * tree->unit_size,
          goes_on && i + 1 == units ? job->step - i : 1);
  }
}

int
tk_tree_absorb (TkTree *tree, const TkSource *sources, guint count)
{
  guint64 size = tree->carried;

  for (guint i = 0; i < count; i++)
    size += sources[i].size;

  Absorption job = { tree, sources, count, size / tree->unit_size,
    MAX (tree->groups, tree->run_units), 0 };
  tk_workers_run (
      tree->threads, divide_up (MIN (job.units, job.step), tree->run_units), absorb_run, &job);

  const gsize kept = job.units > 0 ? 0 : tree->carried;
  const gsize added = size % tree->unit_size - kept;
  const guint8 *rest = fetch (&job, size - added, added, tree->carry + kept);

  memmove (tree->carry + kept, rest, added);
  tree->carried = kept + added;
  tree->units += job.units;
  return job.failure;
}

static void
finish_leaves (const TkTree *tree, gsize group, TkSpongeInputs *inputs, guint8 *values)
{
  const gsize block_size = tree->shape->block_size;
  const gsize carried = group == tree->units % tree->groups ? tree->carried : 0;

  inputs->suffix = TK_SUFFIX_LEAF;
  for (guint i = 0; i < inputs->count; i++) {
    inputs->data[i] = tree->carry + i * block_size;
    inputs->size[i] = MIN (carried - MIN (carried, i * block_size), block_size);
  }
  tk_sponges_finish (tree->kernel, tree->shape->sponge,
      group_states (tree, group, group >= tree->units), inputs, values);
}

static void
hash_nodes (const TkTree *tree, const guint8 *children, TkSpongeInputs *inputs, guint8 *values)
{
  const gsize size = tree->shape->degree * tree->shape->sponge->value_size;

  inputs->suffix = TK_SUFFIX_NODE;
  for (guint i = 0; i < inputs->count; i++) {
    inputs->data[i] = children + i * size;
    inputs->size[i] = size;
  }
  tk_sponges_hash (tree->kernel, tree->shape->sponge, inputs, values);
}

static void
finish_groups (gpointer data, gsize index, guint worker)
{
  const Level *job = data;
  const TkTree *tree = job->tree;
  const gsize end = MIN ((index + 1) * GROUPS_PER_TASK, divide_up (job->nodes, tree->group_leaves));

  for (gsize group = index * GROUPS_PER_TASK; group < end; group++) {
    const gsize first = group * tree->group_leaves;
    const gsize offset = first * tree->shape->sponge->value_size;
    TkSpongeInputs inputs = { .count = (guint) MIN (tree->group_leaves, job->nodes - first) };
    guint8 *values = tree->values[job->level % 2] + offset;

    if (job->level == 0)
      finish_leaves (tree, group, &inputs, values);
    else
      hash_nodes (
          tree, tree->values[(job->level - 1) % 2] + offset * tree->shape->degree, &inputs, values);
  }
}

void
tk_tree_root_trailer (const TkShape *shape, guint64 length, guint8 trailer[TK_ROOT_TRAILER_SIZE])
{
  const guint64 little_length = GUINT64_TO_LE (length);
  const guint32 little_block_size = GUINT32_TO_LE ((guint32) shape->block_size);

  memcpy (trailer, &little_length, 8);
  memcpy (trailer + 8, &little_block_size, 4);
  trailer[12] = (guint8) shape->height;
  trailer[13] = (guint8) shape->degree;
}

void
tk_tree_hash_root (const TkShape *shape, const TkKernel *kernel, const guint8 *children,
    guint64 length, TkDigest *digest)
{
  const gsize size = shape->degree * shape->sponge->value_size;
  guint8 input[TK_MAX_DEGREE * TK_MAX_VALUE_SIZE + TK_ROOT_TRAILER_SIZE], value[TK_MAX_VALUE_SIZE];
  const TkSpongeInputs inputs = { 1, { input }, { size + TK_ROOT_TRAILER_SIZE }, TK_SUFFIX_ROOT };

  memcpy (input, children, size);
  tk_tree_root_trailer (shape, length, input + size);
  tk_sponges_hash (kernel, shape->sponge, &inputs, value);
  memcpy (digest->bytes, value, TK_DIGEST_SIZE);
}

void
tk_tree_finish (TkTree *tree, TkDigest *digest)
{
  const TkShape *shape = tree->shape;
  const gsize value_size = shape->sponge->value_size;
  const guint64 length = tree->units * tree->unit_size + tree->carried;
  Level job = { tree, 0, CLAMP (divide_up (length, shape->block_size), 1, shape->leaves) };

  for (; job.level < shape->height; job.level++) {
    const gsize parents = divide_up (job.nodes, shape->degree);

    tk_workers_run (tree->threads, divide_up (job.nodes, GROUPS_PER_TASK * tree->group_leaves),
        finish_groups, &job);
    for (gsize node = job.nodes; node < parents * shape->degree; node++)
      memcpy (tree->values[job.level % 2] + node * value_size, tree->empty.level[job.level],
          value_size);
    job.nodes = parents;
  }

  tk_tree_hash_root (shape, tree->kernel, tree->values[(shape->height - 1) % 2], length, digest);
  tree->units = 0;
  tree->carried = 0;
}
