/* A recorder's lines and frames go to a watcher through a network that the test is in charge of, on
 * a clock of the test's. */
#include "record/recorder.h"
#include "verify/live/watcher.h"

#include <string.h>

#define FRAMES 400
#define FRAME_SIZE 960
#define FRAME_TIME ((gint64) 20000)
#define SEGMENT_TIME (50 * FRAME_TIME)
#define MAX_WAIT (5 * SEGMENT_TIME)
#define ROUNDS 12

typedef enum {
  UNITS,
  PICTURES,
  SAMPLES,
} Kind;

typedef struct {
  Kind kind;
  GRand *random;
  guint8 frames[FRAMES][FRAME_SIZE];
  GPtrArray *records;

  TkWatcher *watcher;
  gint64 now;
  guint records_sent;
  gint64 longest_wait; /* from the end of a segment to its verdict */
  guint64 unlisted;    /* frames, as the verdicts have told so far */
  guint summaries;
  TkWatchSummary summary; /* the last */
} Call;

static TkFrames
describe (Kind kind, const TkSource *source, gint64 time)
{
  static const char *const formats[] = { "opaque test", "video/raw GRAY8 40x24",
    "audio/raw S16LE 24000 1" };

  return (TkFrames){ formats[kind], source, 1, { time, time + FRAME_TIME }, TRUE, kind == PICTURES,
    kind == SAMPLES ? 2 : 0, kind == SAMPLES ? 24000 : 0 };
}

static void
keep_lines (const TkEvent *event, gpointer records)
{
  g_assert_nonnull (event->lines);
  g_ptr_array_add (records, g_strdup (event->lines));
}

static void
take_verdict (const TkWatchVerdict *verdict, gpointer data)
{
  Call *call = data;

  call->unlisted += verdict->frames.unlisted;
  if (verdict->segment)
    call->longest_wait = MAX (call->longest_wait, call->now - verdict->segment->time.end);
}

static void
take_fault (const char *sentence, gpointer unused)
{
  g_error ("%s", sentence);
}

static void
take_summary (const TkWatchSummary *summary, gpointer call)
{
  ((Call *) call)->summary = *summary;
  ((Call *) call)->summaries++;
}

typedef enum {
  NOISE,
  SILENCES, /* long runs of frames are alike */
  STILL,    /* all are */
  SLIDE,    /* each segment is like the one before but for its first frame, which alternates */
  HUM,      /* it repeats itself, out of step with the segments */
  SLIDES,   /* one slide gives way to another */
} Content;

static void
fill_frame (Call *call, Content content, int number)
{
  const int in_segment = (int) (number % (SEGMENT_TIME / FRAME_TIME));
  const int phase = content == STILL ? 0
      : content == HUM               ? number % 35
      : in_segment == 0              ? number % 100
                                     : in_segment;
  guint64 state = content < STILL
      ? g_rand_int (call->random)
      : (guint64) phase + (content == SLIDES && number >= 250 ? 1000 : 0);

  for (int at = 0; at < FRAME_SIZE; at++) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    call->frames[number][at] = (guint8) (state >> 56);
  }
}

static Call *
call_new (Kind kind, guint32 seed, Content content)
{
  Call *call = g_new0 (Call, 1);

  call->kind = kind;
  call->random = g_rand_new_with_seed (seed);
  call->records = g_ptr_array_new_with_free_func (g_free);

  const TkBackendOptions cpu = { TK_BACKEND_CPU };
  g_autoptr (TkRecorder) recorder =
      tk_recorder_new (&(TkRecorderOptions){ .backend = cpu,
                           .segment_duration = SEGMENT_TIME,
                           .segment_size = TK_DEFAULT_SEGMENT_SIZE,
                           .listener = { keep_lines, call->records } },
          NULL);
  gboolean is_silent = FALSE;

  tk_recorder_set_covers (recorder, TK_COVERS_FRAMES);
  for (int i = 0; i < FRAMES; i++) {
    const TkSource source = tk_source_memory (call->frames[i], FRAME_SIZE);
    const TkFrames frame = describe (kind, &source, i * FRAME_TIME);

    is_silent ^= content == SILENCES && g_rand_int_range (call->random, 0, 30) == 0;
    if (!is_silent)
      fill_frame (call, content, i);
    g_assert_true (tk_recorder_write_frames (recorder, &frame));
  }
  g_assert_true (tk_recorder_finish (recorder, FALSE));

  call->watcher = tk_watcher_new (
      &(TkWatchOptions){ NULL, NULL, cpu, MAX_WAIT, take_verdict, take_fault, take_summary, call },
      NULL);
  return call;
}

static void
call_free (Call *call)
{
  tk_watcher_free (call->watcher);
  g_ptr_array_unref (call->records);
  g_rand_free (call->random);
  g_free (call);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Call, call_free)

typedef struct {
  double frame_loss, record_loss;
  gint64 record_delay; /* which may be negative */
  int first, end;      /* of the frames that the receiver is there for */
  int altered;         /* or 0 */
  guint lost_records;  /* a bit for each segment */
} Network;

static void
send_records (Call *call, const Network *network)
{
  for (; call->records_sent < call->records->len &&
       MIN (call->records_sent, FRAMES * FRAME_TIME / SEGMENT_TIME) * SEGMENT_TIME +
               network->record_delay <=
           call->now;
       call->records_sent++) {
    const char *text = call->records->pdata[call->records_sent];

    if (call->now >= network->first * FRAME_TIME &&
        !(network->lost_records << 1 & 1U << call->records_sent) &&
        g_rand_double (call->random) >= network->record_loss)
      g_assert_true (tk_watcher_take_records (call->watcher, text, strlen (text), call->now, NULL));
  }
}

/* Returns how many frames arrived. The clock then runs on until nothing can be waiting. */
static guint64
play (Call *call, Network network)
{
  guint64 arrived = 0;

  for (int i = 0; i < FRAMES + 3 * MAX_WAIT / FRAME_TIME; i++, call->now += FRAME_TIME) {
    send_records (call, &network);
    g_assert_true (tk_watcher_tick (call->watcher, call->now, NULL));
    if (i < network.first || i >= (network.end ? network.end : FRAMES) ||
        (i != network.altered && g_rand_double (call->random) < network.frame_loss))
      continue;

    const TkSource source = tk_source_memory (call->frames[i], FRAME_SIZE);
    const TkFrames frame = describe (call->kind, &source, call->now + 12345678);

    call->frames[i][FRAME_SIZE / 2] ^= i > 0 && i == network.altered;
    g_assert_true (tk_watcher_take_frames (call->watcher, &frame, call->now, NULL));
    arrived++;
  }
  return arrived;
}

static guint64
counted_frames (const Call *call, guint64 frames)
{
  return call->kind == SAMPLES ? frames * FRAME_SIZE / 2 : frames;
}

static void
test_either_may_come_first (gconstpointer kind)
{
  for (gint64 delay = -FRAMES * FRAME_TIME; delay < 3 * SEGMENT_TIME;
       delay += 7 * SEGMENT_TIME / 5) {
    g_autoptr (Call) call = call_new (GPOINTER_TO_INT (kind), 1, SILENCES);

    play (call, (Network){ .record_delay = delay });
    g_assert_cmpint (call->summary.verdict, ==, TK_VERDICT_INTACT);
    g_assert_cmpuint (call->summaries, ==, 1);
    g_assert_cmpint (call->longest_wait, <=, MAX (delay, 0) + FRAME_TIME);
  }
}

static void
test_loss_is_counted (gconstpointer kind)
{
  for (guint32 seed = 0; seed < ROUNDS; seed++) {
    g_autoptr (Call) call = call_new (GPOINTER_TO_INT (kind), seed, NOISE);
    const guint64 arrived = play (call, (Network){ .frame_loss = 0.04, .record_delay = 50000 });
    const TkWatchSummary summary = call->summary;

    g_assert_cmpint (summary.verdict, ==, TK_VERDICT_INCOMPLETE);
    g_assert_cmpuint (summary.frames.missing, ==, counted_frames (call, FRAMES - arrived));
    g_assert_cmpuint (summary.frames.unlisted, ==, 0);
  }
}

/* Where a raw frame is lost among others that are alike, nothing tells which. */
static void
test_loss_is_never_alteration (gconstpointer kind)
{
  for (guint32 seed = 0; seed < 8 * ROUNDS; seed++) {
    g_autoptr (Call) call = call_new (
        GPOINTER_TO_INT (kind), seed, GPOINTER_TO_INT (kind) != SAMPLES ? SILENCES : NOISE);
    const Network network = { seed % 3 * 0.1 + 0.02, seed % 2 * 0.2, (gint64) (seed % 5) * 300000,
      g_rand_int_range (call->random, 0, 2) * g_rand_int_range (call->random, 0, 200) };

    g_test_message ("seed %u", seed);
    play (call, network);
    g_assert_true (tk_watcher_finish (call->watcher, NULL));
    g_assert_cmpint (call->summary.verdict, ==, TK_VERDICT_INCOMPLETE);
  }
}

static const guint losses[] = { 0x01, 0x03, 0x07, 0x02, 0x04, 0x18, 0x2a, 0x40, 0x80 };

/* With "-m thorough", each loss meets each content in both orders. */
static guint
stride (void)
{
  return g_test_thorough () ? 1 : 5;
}

/* Records come after their frames, or all before the first. */
static gint64
choose_delay (guint round)
{
  return round % 2 ? 50000 : -FRAMES * FRAME_TIME;
}

static void
test_lost_records_cost_only_their_frames (gconstpointer kind)
{
  for (Content content = STILL; content <= SLIDES; content++) {
    for (guint round = content % stride (); round < 2 * G_N_ELEMENTS (losses); round += stride ()) {
      g_autoptr (Call) call = call_new (GPOINTER_TO_INT (kind), 1, content);
      const guint lost = (guint) __builtin_popcount (losses[round / 2]);

      g_test_message ("content %u, round %u", content, round);
      play (call,
          (Network){ .record_delay = choose_delay (round), .lost_records = losses[round / 2] });
      g_assert_true (tk_watcher_finish (call->watcher, NULL));
      g_assert_cmpint (call->summary.verdict, ==, TK_VERDICT_INCOMPLETE);
      g_assert_cmpuint (call->summary.intact_segments, ==, 8 - lost);
      g_assert_cmpuint (
          call->summary.frames.unlisted, ==, counted_frames (call, 50 * (guint64) lost));
    }
  }
}

/* Frames are lost too, so that the size of the lost records does not tell where they end. */
static void
test_lost_records_and_frames_are_never_alteration (gconstpointer kind)
{
  for (Content content = STILL; content <= SLIDES; content++) {
    for (guint round = content % stride (); round < 2 * G_N_ELEMENTS (losses); round += stride ()) {
      g_autoptr (Call) call = call_new (GPOINTER_TO_INT (kind), round, content);

      g_test_message ("content %u, round %u", content, round);
      play (call,
          (Network){ .frame_loss = 0.03,
              .record_delay = choose_delay (round),
              .lost_records = losses[round / 2] });
      g_assert_true (tk_watcher_finish (call->watcher, NULL));
      g_assert_cmpint (call->summary.verdict, ==, TK_VERDICT_INCOMPLETE);
    }
  }
}

static void
test_lost_records_hide_no_later_alteration (gconstpointer kind)
{
  for (Content content = NOISE; content <= SLIDES; content++) {
    for (guint round = 0; round < 4; round += g_test_thorough () ? 1 : 3) {
      g_autoptr (Call) call = call_new (GPOINTER_TO_INT (kind), 1, content);

      g_test_message ("content %u, round %u", content, round);
      play (call,
          (Network){ .record_delay = choose_delay (round),
              .altered = 320,
              .lost_records = round < 2 ? 0x01 : 0x04 });
      g_assert_true (tk_watcher_finish (call->watcher, NULL));
      g_assert_cmpint (call->summary.verdict, ==, TK_VERDICT_MODIFIED);
    }
  }
}

static void
test_one_altered_frame_is_found (gconstpointer kind)
{
  const gboolean has_marks = GPOINTER_TO_INT (kind) == UNITS;

  for (guint32 seed = 0; seed < ROUNDS; seed++) {
    g_autoptr (Call) call = call_new (GPOINTER_TO_INT (kind), seed, has_marks ? SILENCES : NOISE);
    const int altered = seed == 0 ? FRAMES - 1 : g_rand_int_range (call->random, 1, FRAMES);

    play (call, (Network){ .frame_loss = has_marks ? 0.02 : 0, .altered = altered });

    const TkWatchSummary summary = call->summary;
    g_assert_cmpint (summary.verdict, ==, TK_VERDICT_MODIFIED);
    if (has_marks)
      g_assert_cmpuint (summary.frames.altered + summary.frames.added, ==, 1);
    else
      g_assert_cmpuint (summary.intact_segments, ==, summary.segments - 1);
  }
}

static void
test_late_join_is_in_place_by_the_next_segment (gconstpointer kind)
{
  g_autoptr (Call) call = call_new (GPOINTER_TO_INT (kind), 1, NOISE);

  play (call, (Network){ .first = 125, .record_delay = 50000 });
  g_assert_cmpuint (call->summary.intact_segments, ==, 5);
  g_assert_cmpint (call->summary.verdict, ==, TK_VERDICT_INCOMPLETE);
}

static void
test_waiting_for_frames_is_bounded (gconstpointer kind)
{
  g_autoptr (Call) call = call_new (GPOINTER_TO_INT (kind), 1, NOISE);

  play (call, (Network){ .end = 125 });
  g_assert_cmpuint (call->summary.frames.missing, ==, counted_frames (call, 275));
  g_assert_cmpint (call->longest_wait, <=, MAX_WAIT + FRAME_TIME);
  g_assert_cmpuint (call->summaries, ==, 1);
}

static void
test_waiting_for_records_is_bounded (gconstpointer kind)
{
  g_autoptr (Call) call = call_new (GPOINTER_TO_INT (kind), 1, NOISE);

  play (call, (Network){ .record_loss = 1 });
  g_assert_cmpuint (call->unlisted, ==, counted_frames (call, FRAMES));
}

static void
test_another_stream_is_altered (gconstpointer kind)
{
  g_autoptr (Call) call = call_new (GPOINTER_TO_INT (kind), 1, NOISE);
  g_autoptr (Call) other = call_new (GPOINTER_TO_INT (kind), 2, NOISE);

  memcpy (call->frames[100], other->frames[100], (gsize) (FRAMES - 100) * FRAME_SIZE);
  play (call, (Network){ 0 });
  g_assert_cmpuint (call->summary.frames.altered, ==, counted_frames (call, FRAMES - 100));
}

int
main (int argc, char **argv)
{
  static const char *const kinds[] = { "units", "pictures", "samples" };
  static const struct {
    const char *name;
    GTestDataFunc run;
  } tests[] = {
    { "either-may-come-first", test_either_may_come_first },
    { "loss-is-counted", test_loss_is_counted },
    { "loss-is-never-alteration", test_loss_is_never_alteration },
    { "lost-records-cost-only-their-frames", test_lost_records_cost_only_their_frames },
    { "lost-records-and-frames-are-never-alteration",
        test_lost_records_and_frames_are_never_alteration },
    { "lost-records-hide-no-later-alteration", test_lost_records_hide_no_later_alteration },
    { "one-altered-frame-is-found", test_one_altered_frame_is_found },
    { "late-join", test_late_join_is_in_place_by_the_next_segment },
    { "waiting-for-frames-is-bounded", test_waiting_for_frames_is_bounded },
    { "waiting-for-records-is-bounded", test_waiting_for_records_is_bounded },
    { "another-stream-is-altered", test_another_stream_is_altered },
  };

  g_test_init (&argc, &argv, NULL);
  for (Kind kind = UNITS; kind <= SAMPLES; kind++) {
    for (gsize i = 0; i < G_N_ELEMENTS (tests); i++) {
      g_autofree char *path = g_strdup_printf ("/watcher/%s/%s", kinds[kind], tests[i].name);

      g_test_add_data_func (path, GINT_TO_POINTER (kind), tests[i].run);
    }
  }
  return g_test_run ();
}
