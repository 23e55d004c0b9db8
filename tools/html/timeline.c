#include "timeline.h"

#include "markup.h"
#include "text.h"
#include "wording-spans.h"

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
  GString *html;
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
draw_spans (Bar *bar, Look look, const GArray *spans)
{
  double drawn = -1;

  for (guint i = 0; i < spans->len; i++) {
    const TkSpan *span = &g_array_index (spans, TkSpan, i);
    const gboolean is_timed = span->time.start != TK_NO_TIME;
    const gboolean has_header = !span->has_track && span->bytes.offset < bar->first_timed_byte;
    double left = scale (bar, (double) span->bytes.offset);
    double right = scale (bar, (double) (span->bytes.offset + span->bytes.size));

    if (bar->by_time) {
      left = has_header ? 0 : is_timed ? scale (bar, (double) span->time.start) : WIDTH - MARGIN;
      right = is_timed ? scale (bar, (double) span->time.end) : has_header ? MARGIN : WIDTH;
    }
    /* A million spans must not make a page that no browser opens. */
    if (right > drawn || left < drawn - MIN_WIDTH) {
      g_autofree char *title = look == LOOK_INTACT ? g_strdup ("intact") : tk_word_span (span);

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
        bar->by_time ? tk_text_time ((gint64) value) : tk_text_amount ((guint64) value, "byte");

    g_string_append_printf (bar->html, "<text x='%.2f%%' y='54' text-anchor='%s'>%s</text>\n",
        100 * scale (bar, value) / WIDTH,
        tick == 0           ? "start"
            : tick == TICKS ? "end"
                            : "middle",
        label.text);
  }
}

static void
draw_recording (Bar *bar, const TkReport *report)
{
  const GArray *segments = report->manifest->segments;
  const TkSpan whole = tk_span_of_all (report->manifest);

  bar->by_time = whole.time.end > whole.time.start;
  bar->start = bar->by_time ? (double) whole.time.start : 0;
  bar->end = bar->by_time ? (double) whole.time.end
                          : (double) MAX (MAX (whole.bytes.size, report->file_size), 1);
  for (guint i = segments->len; i-- > 0;)
    if (g_array_index (segments, TkSegment, i).time.start != TK_NO_TIME)
      bar->first_timed_byte = g_array_index (segments, TkSegment, i).offset;

  if (report->checked_segments < segments->len)
    draw (bar, LOOK_UNREAD, 0, scale (bar, bar->end), "not checked");
  draw_spans (bar, LOOK_INTACT, report->checked);
  draw_spans (bar, LOOK_UNVOUCHED, report->not_vouched);
  draw_spans (bar, LOOK_UNCOVERED, report->not_covered);
  draw_spans (bar, LOOK_DAMAGED, report->damaged);
  draw_ticks (bar);
}

static Look
look_of (const TkPartFinding *part)
{
  if (tk_part_is_passed_over (part))
    return LOOK_UNREAD;
  if (part->verdict == TK_VERDICT_MODIFIED)
    return LOOK_DAMAGED;
  return part->verdict == TK_VERDICT_INTACT ? LOOK_INTACT : LOOK_UNCOVERED;
}

static void
draw_set (Bar *bar, const GArray *parts)
{
  const TkPartFinding *list = &g_array_index (parts, TkPartFinding, 0);

  bar->end = parts->len;
  for (guint first = 0, end; first < parts->len; first = end) {
    for (end = first + 1; end < parts->len && look_of (&list[end]) == look_of (&list[first]);)
      end++;

    g_autofree char *title = end == first + 1
        ? g_strdup_printf ("part %" PRIu64, list[first].index)
        : g_strdup_printf ("parts %" PRIu64 " to %" PRIu64, list[first].index, list[end - 1].index);
    draw (bar, look_of (&list[first]), scale (bar, first), scale (bar, end), title);
  }
  g_string_append_printf (bar->html,
      "<text y='54'>part %" PRIu64 "</text><text x='100%%' y='54' text-anchor='end'>part %" PRIu64
      "</text>\n",
      list[0].index, list[parts->len - 1].index);
}

void
tk_timeline_append (GString *html, const TkReport *report)
{
  const char *const names[LOOKS] = { "intact", "damaged", "not covered",
    "intact, but not vouched for",
    report->parts->len > 0 && !report->partial ? "rotated out" : "not checked" };
  Bar bar = { .html = html };

  if (report->parts->len == 0 && report->checked->len == 0)
    return;

  g_string_append (html,
      "<figure><svg class='timeline' width='100%' height='60' role='img' aria-label='Timeline'>\n");
  if (report->parts->len > 0)
    draw_set (&bar, report->parts);
  else
    draw_recording (&bar, report);

  g_string_append (html, "</svg><div class='legend'>");
  for (int look = 0; look < LOOKS; look++)
    if (bar.used[look])
      g_string_append_printf (html,
          "<span><svg width='14' height='14'><rect class='%s' width='14' "
          "height='14'/></svg>%s</span> ",
          classes[look], names[look]);
  g_string_append (html, "</div></figure>\n");
}
