#include "base/period.h"
#include "base/words.h"
#include "headline.h"
#include "page.h"

#include <inttypes.h>

/* In thousandths of the bar. What has no time, like the header, gets a margin at either end. */
#define WIDTH 1000.0
#define MARGIN 15.0
#define MIN_WIDTH 4.0
#define TICKS 4

typedef enum {
  LOOK_INTACT,
  LOOK_DAMAGED,
  LOOK_UNCOVERED,
  LOOK_UNVOUCHED,
  LOOK_UNREAD,
  LOOKS,
} Look;

static const char *const classes[LOOKS] = { "intact", "damaged", "uncovered", "unvouched",
  "unread" };

typedef struct {
  guint64 number;
  Look look;
} Part;

typedef struct {
  GString *html;
  Look sound;       /* of what matches the manifest */
  gboolean by_time; /* else by bytes or parts */
  double start, end;
  guint64 first_timed_byte;
  gboolean used[LOOKS];
} Bar;

void
tk_timeline_append_patterns (GString *html)
{
  g_string_append (html,
      "<svg width='0' height='0' aria-hidden='true'>"
      "<pattern id='hatch' width='6' height='6' patternUnits='userSpaceOnUse' "
      "patternTransform='rotate(45)'>"
      "<path d='M0 0h6v6H0z' fill='#ffe9b8'/><path d='M0 0h2v6H0z' fill='#b26a00'/></pattern>"
      "<pattern id='dots' width='6' height='6' patternUnits='userSpaceOnUse'>"
      "<path d='M0 0h6v6H0z' fill='#dbe7f5'/><circle cx='3' cy='3' r='1.3' "
      "fill='#1f6fb2'/></pattern></svg>\n");
}

static double
scale (const Bar *bar, double value)
{
  const double margin = bar->by_time ? MARGIN : 0;

  return margin +
      (WIDTH - 2 * margin) * CLAMP ((value - bar->start) / (bar->end - bar->start), 0, 1);
}

/* Returns where it ends. */
static double
draw (Bar *bar, Look look, double left, double right, const char *title)
{
  const double width = MAX (right - left, MIN_WIDTH);

  left = MIN (left, WIDTH - width);
  bar->used[look] = TRUE;
  g_string_append_printf (bar->html, "<rect class='%s' x='%.2f%%' width='%.2f%%' height='36'>",
      classes[look], 100 * left / WIDTH, 100 * width / WIDTH);
  tk_markup_append (bar->html, "<title>", title, "</title></rect>\n");
  return left + width;
}

static void
draw_spans (Bar *bar, Look look, TkReport *report, TkSpanGroup group)
{
  g_autoptr (GPtrArray) spans = tk_report_list_spans (report, group);
  double drawn = -1;

  for (guint i = 0; i < spans->len; i++) {
    const TkSpan *span = spans->pdata[i];
    guint64 offset, size;
    gint64 start, end;

    tk_span_get_bytes (span, &offset, &size);

    const gboolean is_timed = tk_span_get_time (span, &start, &end);
    const gboolean has_header = tk_span_get_track (span) < 0 && offset < bar->first_timed_byte;
    double left = scale (bar, (double) offset), right = scale (bar, (double) (offset + size));

    if (bar->by_time) {
      left = has_header ? 0 : is_timed ? scale (bar, (double) start) : WIDTH - MARGIN;
      right = is_timed ? scale (bar, (double) end) : has_header ? MARGIN : WIDTH;
    }
    /* A million spans must not make a page that no browser opens. */
    if (right > drawn || left < drawn - MIN_WIDTH) {
      g_autofree char *title =
          group == TK_SPANS_CHECKED ? g_strdup ("intact") : tk_span_describe (span);

      drawn = draw (bar, look, left, right, title);
    }
  }
}

static void
draw_ticks (const Bar *bar)
{
  for (int tick = 0; tick <= TICKS; tick++) {
    const double value = bar->start + (bar->end - bar->start) * tick / TICKS;
    const TkWords label =
        bar->by_time ? tk_words_time ((gint64) value) : tk_words_amount ((guint64) value, "byte");

    g_string_append_printf (bar->html, "<text x='%.2f%%' y='54' text-anchor='%s'>%s</text>\n",
        100 * scale (bar, value) / WIDTH,
        tick == 0           ? "start"
            : tick == TICKS ? "end"
                            : "middle",
        label.text);
  }
}

/* What the spans of a group come to. */
typedef struct {
  guint64 size, last_byte, first_timed_byte;
  TkPeriod time;
} Extent;

static Extent
measure (TkReport *report, TkSpanGroup group)
{
  g_autoptr (GPtrArray) spans = tk_report_list_spans (report, group);
  Extent all = { .time = TK_NO_PERIOD };

  for (guint i = spans->len; i-- > 0;) {
    guint64 offset, size;
    TkPeriod time;

    tk_span_get_bytes (spans->pdata[i], &offset, &size);
    if (tk_span_get_time (spans->pdata[i], &time.start, &time.end))
      all.first_timed_byte = offset;
    tk_period_include (&all.time, time);
    all.size += size;
    all.last_byte = MAX (all.last_byte, offset + size);
  }
  return all;
}

static void
draw_recording (Bar *bar, TkReport *report, Extent checked)
{
  const Extent listed = measure (report, TK_SPANS_LISTED);
  const Extent damaged = measure (report, TK_SPANS_DAMAGED),
               uncovered = measure (report, TK_SPANS_NOT_COVERED);

  bar->by_time = listed.time.end > listed.time.start;
  bar->start = bar->by_time ? (double) listed.time.start : 0;
  bar->end = bar->by_time
      ? (double) listed.time.end
      : (double) MAX (listed.size, MAX (damaged.last_byte, uncovered.last_byte));
  bar->first_timed_byte = listed.first_timed_byte;

  if (checked.size < listed.size)
    draw (bar, LOOK_UNREAD, 0, scale (bar, bar->end), "not checked");
  draw_spans (bar, bar->sound, report, TK_SPANS_CHECKED);
  draw_spans (bar, LOOK_UNVOUCHED, report, TK_SPANS_NOT_VOUCHED);
  draw_spans (bar, LOOK_UNCOVERED, report, TK_SPANS_NOT_COVERED);
  draw_spans (bar, LOOK_DAMAGED, report, TK_SPANS_DAMAGED);
  draw_ticks (bar);
}

static void
add_part (guint64 number, gboolean has_verdict, TkVerdict verdict, gpointer parts)
{
  const Part part = { number,
    !has_verdict                         ? LOOK_UNREAD
        : verdict == TK_VERDICT_MODIFIED ? LOOK_DAMAGED
        : verdict == TK_VERDICT_INTACT   ? LOOK_INTACT
                                         : LOOK_UNCOVERED };

  g_array_append_val (parts, part);
}

/* In a set whose only fault is its signer, that is also all that is wrong with a modified part. */
static Look
look_of_part (const Bar *bar, Look look)
{
  return bar->sound == LOOK_UNVOUCHED && (look == LOOK_INTACT || look == LOOK_DAMAGED)
      ? LOOK_UNVOUCHED
      : look;
}

static void
draw_set (Bar *bar, const GArray *parts)
{
  const Part *list = &g_array_index (parts, Part, 0);

  bar->end = parts->len;
  for (guint first = 0, end; first < parts->len; first = end) {
    for (end = first + 1; end < parts->len && list[end].look == list[first].look;)
      end++;

    g_autofree char *title = end == first + 1
        ? g_strdup_printf ("part %" PRIu64, list[first].number)
        : g_strdup_printf (
              "parts %" PRIu64 " to %" PRIu64, list[first].number, list[end - 1].number);
    draw (bar, look_of_part (bar, list[first].look), scale (bar, first), scale (bar, end), title);
  }
  g_string_append_printf (bar->html,
      "<text y='54'>part %" PRIu64 "</text><text x='100%%' y='54' text-anchor='end'>part %" PRIu64
      "</text>\n",
      list[0].number, list[parts->len - 1].number);
}

void
tk_timeline_append (GString *html, TkReport *report)
{
  g_autoptr (GArray) parts = g_array_new (FALSE, FALSE, sizeof (Part));
  const Extent checked = measure (report, TK_SPANS_CHECKED);

  tk_report_foreach_part (report, add_part, parts);

  const char *const names[LOOKS] = { "intact", "damaged", "not covered",
    "intact, but not vouched for",
    parts->len > 0 && checked.time.start == TK_NO_TIME ? "rotated out" : "not checked" };
  const TkHeadline headline = tk_headline_of (report);
  const gboolean lacks_trust =
      headline == TK_HEADLINE_UNVOUCHED || headline == TK_HEADLINE_UNTRUSTED;
  Bar bar = { .html = html, .sound = lacks_trust ? LOOK_UNVOUCHED : LOOK_INTACT };

  if (parts->len == 0 && checked.size == 0)
    return;

  g_string_append (html,
      "<figure><svg class='timeline' width='100%' height='60' role='img' aria-label='Timeline'>\n");
  if (parts->len > 0)
    draw_set (&bar, parts);
  else
    draw_recording (&bar, report, checked);

  g_string_append (html, "</svg><div class='legend'>");
  for (int look = 0; look < LOOKS; look++)
    if (bar.used[look])
      g_string_append_printf (html,
          "<span><svg width='14' height='14'><rect class='%s' width='14' "
          "height='14'/></svg>%s</span> ",
          classes[look], names[look]);
  g_string_append (html, "</div></figure>\n");
}
