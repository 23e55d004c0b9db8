/* Every kind of span has words, whatever else is known of it. */
#include "report/report.h"

static void
test_every_kind (void)
{
  for (int kind = 0; kind < TK_SPAN_KINDS; kind++) {
    for (guint known = 0; known < 32; known++) {
      const guint64 segment = known & 1 ? 7 : TK_NO_SEGMENT;
      const TkSpan span = { (TkSpanKind) kind, segment, segment, { 0, known & 2 ? 100 : 0 },
        known & 4 ? (TkPeriod){ 0, G_USEC_PER_SEC } : TK_NO_PERIOD, .has_track = (known & 8) != 0,
        .frames = known & 16 ? 3 : 0 };
      g_autofree char *words = tk_word_span (&span);

      g_assert_null (strstr (words, "(null)"));
      g_assert_false (g_str_has_suffix (words, " "));
    }
  }
}

static void
test_unlisted_frames (void)
{
  g_autofree char *words = tk_word_span (&TK_BARE_SPAN (
      TK_SPAN_UNLISTED, .time = { 0, G_USEC_PER_SEC }, .has_track = 1, .track = 1, .frames = 36));

  g_assert_cmpstr (words, ==, "0:00.0 to 0:01.0 of track 1: in no listed segment");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/span-words/every-kind", test_every_kind);
  g_test_add_func ("/span-words/unlisted-frames", test_unlisted_frames);
  return g_test_run ();
}
