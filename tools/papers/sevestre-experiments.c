#include "experiments.h"
#include "hash/workers.h"
#include "host.h"
#include "sevestre.h"

#define BIG TK_SEVESTRE_BIG_BLOCK_SIZE
#define CPU_SIZE (4 * BIG)

typedef struct {
  TkLab *lab;
  TkSevestre *engine;
  TkSevestreJob job;
  TkSponge800 top;
  guint32 *device; /* the data, and behind it room for its values */

  /* What the CPU makes of all the data. */
  TkPages *out, *expected_out, *values, *expected_values;
} Subject;

static gsize
values_size (const Subject *subject, guint64 size)
{
  return size / TK_SEVESTRE_BLOCK_SIZE * TK_SEVESTRE_VALUE_WORDS (subject->job.work.mode) *
      sizeof (guint32);
}

static void
expect_big_block (gpointer data, gsize index, guint worker)
{
  const Subject *subject = data;
  guint8 *block = memcpy (
      subject->expected_out->data + index * BIG, subject->lab->data->data + index * BIG, BIG);

  tk_sevestre_on_cpu (&subject->job.work, (guint32 *) block, BIG,
      index * BIG / TK_SEVESTRE_BLOCK_SIZE,
      (guint32 *) (subject->expected_values->data + values_size (subject, index * BIG)));
}

static void
choose (Subject *subject, int mode, TkSevestreCipher cipher)
{
  const TkPages *data = subject->lab->data;

  subject->job = (TkSevestreJob){ { mode, cipher, .key = { 1 }, .nonce = { 2 } },
    cipher == TK_SEVESTRE_KEYSTREAM ? NULL : data->data,
    cipher == TK_SEVESTRE_NO_CIPHER ? NULL : subject->out->data, data->size,
    mode ? &subject->top : NULL };
  tk_workers_run (tk_workers_cores (), data->size / BIG, expect_big_block, subject);
}

static gboolean
run_job (gpointer data, GError **error)
{
  Subject *subject = data;
  TkSevestreJob job = subject->job;

  subject->top = (TkSponge800){ { 0 } };
  return tk_sevestre_run (subject->engine, &job, error);
}

static gboolean
check_job (gpointer data, GError **error)
{
  const Subject *subject = data;
  const TkSevestreJob *job = &subject->job;
  TkSponge800 top = { { 0 } };

  tk_sponge800_absorb (&top, (const guint32 *) subject->expected_values->data,
      values_size (subject, job->size) / sizeof (guint32));
  if (!tk_lab_agree (&top, &subject->top, sizeof top, error) ||
      (job->out && !tk_lab_agree (job->out, subject->expected_out->data, job->size, error)))
    return FALSE;
  if (job->out)
    memset (job->out, 0, job->size);
  return TRUE;
}

static void
measure (Subject *subject, TkSevestreSchedule schedule, const char *figure)
{
  TkLab *lab = subject->lab;
  G_GNUC_UNUSED g_autoptr (TkSevestre) engine = subject->engine =
      lab->failure ? NULL : tk_sevestre_new (schedule, &lab->failure);

  subject->job.size =
      schedule == TK_SEVESTRE_ON_CPU ? MIN (CPU_SIZE, lab->data->size) : lab->data->size;
  tk_lab_measure (lab, (TkLabTrial){ TK_LAB_RATE, subject->job.size, run_job, check_job, subject },
      "%s/%s", figure, tk_sevestre_schedule_names[schedule]);
}

static guint32 *
device_values (const Subject *subject)
{
  const gsize words = subject->lab->data->size / sizeof (guint32);

  return subject->device + words;
}

static gboolean
run_kernel (gpointer data, GError **error)
{
  const Subject *subject = data;

  return TK_CUDA (tk_sevestre_launch (&subject->job.work, subject->device, subject->lab->data->size,
             0, device_values (subject), NULL)) &&
      TK_CUDA (cudaDeviceSynchronize ());
}

static gboolean
check_kernel (gpointer data, GError **error)
{
  const Subject *subject = data;
  const gsize size = values_size (subject, subject->lab->data->size);

  return TK_CUDA (cudaMemcpy (
             subject->values->data, device_values (subject), size, cudaMemcpyDeviceToHost)) &&
      TK_CUDA (cudaMemset (device_values (subject), 0, size)) &&
      tk_lab_agree (subject->values->data, subject->expected_values->data, size, error);
}

static gboolean
run_top_node (gpointer data, GError **error)
{
  Subject *subject = data;

  tk_sponge800_absorb (&subject->top, (const guint32 *) subject->expected_values->data,
      values_size (subject, subject->lab->data->size) / sizeof (guint32));
  return TRUE;
}

static gboolean
copy_to_host (gpointer data, GError **error)
{
  const Subject *subject = data;

  return TK_CUDA (cudaMemcpy (
      subject->out->data, subject->device, subject->lab->data->size, cudaMemcpyDeviceToHost));
}

static gboolean
copy_to_device (gpointer data, GError **error)
{
  const Subject *subject = data;

  return TK_CUDA (cudaMemcpy (
      subject->device, subject->lab->data->data, subject->lab->data->size, cudaMemcpyHostToDevice));
}

static void
measure_part (
    Subject *subject, TkLabWork work, TkLabWork check, const char *figure, const char *part)
{
  tk_lab_measure (subject->lab,
      (TkLabTrial){ TK_LAB_RATE, subject->lab->data->size, work, check, subject }, "%s/%s", figure,
      part);
}

/* Tables 1 and 2, and Table 3. */
static void
measure_tree (Subject *subject, int mode)
{
  const char *figure = mode == 1 ? "mode1" : "mode2";

  choose (subject, mode, TK_SEVESTRE_NO_CIPHER);
  for (TkSevestreSchedule schedule = 0; schedule < TK_SEVESTRE_SCHEDULES; schedule++)
    measure (subject, schedule, figure);
  measure_part (subject, run_top_node, NULL, figure, "top-node");
  measure_part (subject, run_kernel, check_kernel, figure, "kernel");
  subject->job.work.complemented = TRUE;
  measure_part (subject, run_kernel, check_kernel, figure, "kernel-complemented");
}

/* Table 4, and the questions after it. */
static void
measure_ciphers (Subject *subject)
{
  choose (subject, 0, TK_SEVESTRE_KEYSTREAM);
  measure (subject, TK_SEVESTRE_ON_CPU, "keystream");
  measure (subject, TK_SEVESTRE_PLAIN, "keystream");
  measure (subject, TK_SEVESTRE_STREAMS, "keystream");

  choose (subject, 0, TK_SEVESTRE_ENCRYPT);
  measure (subject, TK_SEVESTRE_STREAMS, "xor-on-gpu");
  subject->job.xor_threads = 1;
  measure (subject, TK_SEVESTRE_STREAMS, "xor-on-one-core");
  subject->job.xor_threads = tk_workers_cores ();
  measure (subject, TK_SEVESTRE_STREAMS, "xor-on-all-cores");

  choose (subject, 2, TK_SEVESTRE_ENCRYPT);
  measure (subject, TK_SEVESTRE_ON_CPU, "encrypt-and-mac");
  measure (subject, TK_SEVESTRE_STREAMS, "encrypt-and-mac");
}

void
tk_experiments_of_sevestre (TkLab *lab)
{
  const gsize size = lab->data->size, room = size / TK_SEVESTRE_RATES;
  Subject subject = { lab };

  if (!lab->failure && (subject.out = tk_host_new_pages (size, TRUE, &lab->failure)) &&
      (subject.expected_out = tk_pages_new (size, &lab->failure)) &&
      (subject.values = tk_pages_new (room, &lab->failure)) &&
      (subject.expected_values = tk_pages_new (room, &lab->failure)) &&
      tk_host_check (cudaMalloc ((void **) &subject.device, size + room), &lab->failure)) {
    measure_part (&subject, copy_to_device, NULL, "link", "to-device");
    measure_part (&subject, copy_to_host, NULL, "link", "to-host");
    measure_tree (&subject, 1);
    measure_tree (&subject, 2);
    measure_ciphers (&subject);
    cudaFree (subject.device);
  }
  tk_pages_free (subject.out);
  tk_pages_free (subject.expected_out);
  tk_pages_free (subject.values);
  tk_pages_free (subject.expected_values);
}
