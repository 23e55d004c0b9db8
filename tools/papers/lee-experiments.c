#include "experiments.h"
#include "hash/backend.h"
#include "lee.h"

/* The paper gives no size for its heights. Longer leaves than this change nothing. */
#define LEAF_SIZE ((guint64) 64 << 10)

/* It stops at 6 and 7, which is where its chip was full. */
#define PAPER_HEIGHT 6
#define FULL_HEIGHT 9

#define MIN_SIZE ((guint64) 4 << 10)
#define MAX_SIZE ((guint64) 256 << 20)
#define IMAGES 64
#define IMAGE_SIZE ((guint64) 4 << 20)

typedef struct {
  TkLab *lab;
  TkShape shape;
  guint64 size;
  guint count; /* of messages, one after another in the data */
  TkDigest expected[IMAGES];
  TkLee *lees[IMAGES];
  TkBackend *product;
} Subject;

static Subject
prepare (TkLab *lab, const char *tree, guint64 size, guint count)
{
  Subject subject = { lab, .size = MIN (size, lab->data->size / count), .count = count };

  tk_shape_parse (&subject.shape, tree, NULL);
  for (guint i = 0; i < count && !lab->failure; i++)
    tk_lee_reference (&subject.shape, lab->data->data + i * subject.size, subject.size,
        &subject.expected[i], &lab->failure);
  return subject;
}

static Subject
prepare_height (TkLab *lab, guint height)
{
  g_autofree char *tree = g_strdup_printf ("keccak576-h%u-d4-b128", height);

  return prepare (lab, tree, LEAF_SIZE << 2 * height, 1);
}

static gboolean
hash (gpointer data, GError **error)
{
  const Subject *subject = data;
  gboolean ok = TRUE;
  TkDigest digest;

  for (guint i = 0; ok && i < subject->count; i++)
    ok = tk_lee_start (subject->lees[i], error);
  for (guint i = 0; ok && i < subject->count; i++)
    ok = tk_lee_finish (subject->lees[i], &digest, error) &&
        tk_lab_agree (&digest, &subject->expected[i], sizeof digest, error);
  return ok;
}

static void
measure (Subject *subject, TkLeeOptions options, TkLabMeasure what, const char *figure,
    const char *variant)
{
  TkLab *lab = subject->lab;

  for (guint i = 0; i < subject->count && !lab->failure; i++)
    subject->lees[i] = tk_lee_new (&subject->shape, &options, lab->data->data + i * subject->size,
        subject->size, &lab->failure);
  tk_lab_measure (lab, (TkLabTrial){ what, subject->count * subject->size, hash, NULL, subject },
      "%s/%s/%s/h%u/%" G_GUINT64_FORMAT "/%s", figure, tk_lee_team_names[options.kernel.team],
      variant, subject->shape.height, subject->size, options.resident ? "resident" : "copied");
  for (guint i = 0; i < subject->count; i++)
    g_clear_pointer (&subject->lees[i], tk_lee_free);
}

static void
compare_teams (Subject *subject, const char *figure)
{
  for (TkLeeTeam team = 0; team <= TK_LEE_SHUFFLES; team++) {
    TkLeeOptions options = tk_lee_options (team);

    for (options.resident = FALSE; options.resident <= TRUE; options.resident++)
      measure (subject, options, TK_LAB_RATE, figure, "host");
  }
}

/* With the manager, this is Table 2. */
static void
compare_launchers (Subject *subject, TkLabMeasure what, const char *figure)
{
  TkLeeOptions options = tk_lee_options (TK_LEE_ONE_THREAD);

  for (options.launcher = 0; options.launcher < TK_LEE_LAUNCHERS; options.launcher++)
    for (options.resident = FALSE; options.resident <= TRUE; options.resident++)
      measure (subject, options, what, figure, tk_lee_launcher_names[options.launcher]);
}

static void
turn_switches (Subject *subject)
{
  for (TkLeeTeam team = 0; team < TK_LEE_TEAMS; team++) {
    TkLeeOptions usual = tk_lee_options (team);

    usual.resident = TRUE;
    TkLeeOptions options = usual;
    for (options.kernel.loop = 0; options.kernel.loop < TK_LEE_LOOPS; options.kernel.loop++)
      measure (subject, options, TK_LAB_RATE, "switch", tk_lee_loop_names[options.kernel.loop]);

    options = usual;
    options.kernel.prefetch = FALSE;
    measure (subject, options, TK_LAB_RATE, "switch", "no-prefetch");

    options = usual;
    options.kernel.plain_layout = TRUE;
    if (team >= TK_LEE_SHEETS && team <= TK_LEE_LANES)
      measure (subject, options, TK_LAB_RATE, "switch", "plain-layout");
  }
}

static void
compare_streams (Subject *subject)
{
  TkLeeOptions options = tk_lee_options (TK_LEE_ONE_THREAD);

  for (; options.streams <= TK_LEE_MAX_STREAMS; options.streams *= 2) {
    g_autofree char *variant = g_strdup_printf ("%u", options.streams);

    measure (subject, options, TK_LAB_RATE, "streams", variant);
  }
}

static gboolean
hash_with_product (gpointer data, GError **error)
{
  const Subject *subject = data;
  TkMessage messages[IMAGES];
  gboolean ok;

  for (guint i = 0; i < subject->count; i++)
    messages[i].source = tk_source_pages (subject->lab->data, i * subject->size, subject->size);
  ok = tk_backend_hash (subject->product, messages, subject->count, error);
  for (guint i = 0; ok && i < subject->count; i++)
    ok = tk_lab_agree (&messages[i].digest, &subject->expected[i], sizeof (TkDigest), error);
  return ok;
}

static void
measure_product (Subject *subject, TkLabMeasure what, const char *figure)
{
  TkLab *lab = subject->lab;
  G_GNUC_UNUSED g_autoptr (TkBackend) product = subject->product = lab->failure
      ? NULL
      : tk_backend_cuda_new (
            &subject->shape, &(TkBackendOptions){ TK_BACKEND_CUDA }, &lab->failure);

  tk_lab_measure (lab,
      (TkLabTrial){ what, subject->count * subject->size, hash_with_product, NULL, subject },
      "%s/product/%s/h%u/%" G_GUINT64_FORMAT "/copied", figure, subject->shape.sponge->name,
      subject->shape.height, subject->size);
}

static void
compare_roots (Subject *subject)
{
  for (TkLeeTeam team = TK_LEE_ONE_THREAD; team <= TK_LEE_SHUFFLES; team += TK_LEE_SHUFFLES) {
    TkLeeOptions options = tk_lee_options (team);

    options.resident = TRUE;
    for (; options.root_on_gpu <= TRUE; options.root_on_gpu++)
      measure (subject, options, TK_LAB_TIME, "root", options.root_on_gpu ? "gpu" : "cpu");
  }
}

void
tk_experiments_of_lee (TkLab *lab)
{
  for (guint height = 1; height <= FULL_HEIGHT; height++) {
    Subject subject = prepare_height (lab, height);

    compare_teams (&subject, "figure10");
    compare_launchers (&subject, TK_LAB_RATE, "figure12");
    measure_product (&subject, TK_LAB_RATE, "figure10");
    if (height == PAPER_HEIGHT || height == FULL_HEIGHT) {
      turn_switches (&subject);
      compare_streams (&subject);
    }
  }

  for (guint64 size = MIN_SIZE; size <= MIN (MAX_SIZE, lab->data->size); size *= 4) {
    Subject subject = prepare (lab, TK_LEE_TREE, size, 1);

    compare_teams (&subject, "figure11");
    if (size == MIN_SIZE || size == MAX_SIZE) {
      compare_launchers (&subject, TK_LAB_TIME, "time");
      compare_launchers (&subject, TK_LAB_CPU_TIME, "cpu-time");
      compare_roots (&subject);
    }

    subject = prepare (lab, TK_DEFAULT_TREE, size, 1);
    measure_product (&subject, TK_LAB_TIME, "latency");
  }

  Subject images = prepare (lab, TK_LEE_TREE, IMAGE_SIZE, IMAGES);
  measure (&images, tk_lee_options (TK_LEE_ONE_THREAD), TK_LAB_RATE, "images", "host");
  measure_product (&images, TK_LAB_RATE, "images");
}
