#include "messages.h"

#include "media/times.h"

/* GST_ELEMENT_ERROR() wants its code at compile time. */
static void
post_sentence (
    GstElement *element, GQuark domain, int code, const char *sentence, const char *detail)
{
  gst_element_message_full (element, GST_MESSAGE_ERROR, domain, code,
      g_strconcat (sentence, ".", NULL), g_strdup (detail), __FILE__, GST_FUNCTION, __LINE__);
}

void
gst_tree_keccak_post_error (GstElement *element, const GError *error, gboolean starting)
{
  /* For each TkError, while running and while starting. */
  static const int codes[][2] = {
    [TK_ERROR_INVALID] = { GST_RESOURCE_ERROR_SETTINGS, GST_RESOURCE_ERROR_SETTINGS },
    [TK_ERROR_DEVICE] = { GST_LIBRARY_ERROR_FAILED, GST_LIBRARY_ERROR_INIT },
    [TK_ERROR_MEMORY] = { GST_RESOURCE_ERROR_FAILED, GST_RESOURCE_ERROR_FAILED },
    [TK_ERROR_READ] = { GST_RESOURCE_ERROR_READ, GST_RESOURCE_ERROR_READ },
    [TK_ERROR_WRITE] = { GST_RESOURCE_ERROR_WRITE, GST_RESOURCE_ERROR_OPEN_WRITE },
    [TK_ERROR_NO_SPACE] = { GST_RESOURCE_ERROR_NO_SPACE_LEFT, GST_RESOURCE_ERROR_NO_SPACE_LEFT },
  };
  int code = error->domain == TK_ERROR ? error->code : TK_ERROR_MEMORY;
  const char *advice = "";

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_EXISTS)) {
    code = TK_ERROR_WRITE;
    advice = ", and \"overwrite\" is off";
  } else if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED)) {
    code = TK_ERROR_INVALID;
    advice = "; set \"location\" to a file, so that it can be read back";
  }

  g_autofree char *sentence = g_strconcat (error->message, advice, NULL);
  post_sentence (element, code == TK_ERROR_DEVICE ? GST_LIBRARY_ERROR : GST_RESOURCE_ERROR,
      codes[code][starting], sentence,
      starting ? "Nothing has been written" : "The recording gets no seal");
}

void
gst_tree_keccak_post_stream_error (GstElement *element, const GError *error)
{
  if (error->domain == TK_ERROR)
    post_sentence (element, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, error->message, NULL);
  else
    post_sentence (element, error->domain, error->code, error->message, NULL);
}

void
gst_tree_keccak_post_fields (GstElement *element, GstStructure *fields)
{
  GST_DEBUG_OBJECT (element, "%" GST_PTR_FORMAT, fields);
  gst_element_post_message (element, gst_message_new_element (GST_OBJECT (element), fields));
}

static void
post_tag (GstElement *element, const char *tag, const TkDigest *digest)
{
  GstTagList *tags = gst_tag_list_new (tag, tk_digest_hex (digest).text, NULL);

  gst_element_post_message (element, gst_message_new_tag (GST_OBJECT (element), tags));
}

static GstStructure *
add_receipt (GstStructure *fields, const TkEvent *event)
{
  gst_structure_set (fields, "receipt", G_TYPE_STRING, tk_digest_hex (event->receipt).text, NULL);
  return fields;
}

GstStructure *
gst_tree_keccak_describe_segment (const char *name, const TkEvent *event)
{
  const TkSegment *segment = event->segment;

  /* clang-format off */
  GstStructure *fields = gst_structure_new (name,
      "index", G_TYPE_UINT64, segment->index,
      "offset", G_TYPE_UINT64, segment->offset,
      "size", G_TYPE_UINT64, segment->size,
      "start", G_TYPE_UINT64, gst_tree_keccak_clock_time (segment->time.start),
      "end", G_TYPE_UINT64, gst_tree_keccak_clock_time (segment->time.end), NULL);
  /* clang-format on */

  if (!segment->lost)
    gst_structure_set (
        fields, "digest", G_TYPE_STRING, tk_digest_hex (&segment->digest).text, NULL);
  if (event->hashed_by && !segment->lost)
    gst_structure_set (fields, "backend", G_TYPE_STRING, event->hashed_by, NULL);
  if (segment->frame_list)
    gst_structure_set (fields, "track", G_TYPE_UINT64, (guint64) segment->track, "format",
        G_TYPE_STRING, segment->frame_list->format, "frames", G_TYPE_UINT64, segment->frames, NULL);
  return add_receipt (fields, event);
}

static GstStructure *
describe_seal (const char *name, const char *unit, const TkEvent *event)
{
  /* clang-format off */
  GstStructure *fields = gst_structure_new (name,
      unit, G_TYPE_UINT64, event->seal->segments,
      "size", G_TYPE_UINT64, event->seal->size,
      "top", G_TYPE_STRING, tk_digest_hex (&event->seal->top).text, NULL);
  /* clang-format on */

  if (event->path) {
    /* A structure takes nothing but UTF-8. */
    g_autofree char *location = g_utf8_make_valid (event->path, -1);

    gst_structure_set (fields, "location", G_TYPE_STRING, location, NULL);
  }
  if (event->set_receipt)
    gst_structure_set (fields, "part", G_TYPE_UINT64, event->part, "set-receipt", G_TYPE_STRING,
        tk_digest_hex (event->set_receipt).text, NULL);
  return add_receipt (fields, event);
}

void
gst_tree_keccak_post_event (GstElement *element, const TkEvent *event)
{
  switch (event->type) {
    case TK_EVENT_HEADER:
      break;
    case TK_EVENT_SEGMENT:
      gst_tree_keccak_post_fields (element,
          gst_tree_keccak_describe_segment (
              event->segment->lost ? "treekeccak-gap" : "treekeccak-segment", event));
      if (!event->segment->lost)
        post_tag (element, GST_TAG_TREE_KECCAK_SEGMENT_HASH, &event->segment->digest);
      break;
    case TK_EVENT_REWRITE:
      gst_tree_keccak_post_fields (
          element, gst_tree_keccak_describe_segment ("treekeccak-rewrite", event));
      break;
    case TK_EVENT_MARKER:
      gst_tree_keccak_post_fields (element,
          add_receipt (gst_structure_new ("treekeccak-marker", "time", G_TYPE_UINT64,
                           gst_tree_keccak_clock_time (event->marker->time), NULL),
              event));
      break;
    case TK_EVENT_SEAL:
      gst_tree_keccak_post_fields (element, describe_seal ("treekeccak-seal", "segments", event));
      post_tag (element, GST_TAG_TREE_KECCAK_TOP_HASH, &event->seal->top);
      break;
    case TK_EVENT_SET_SEAL:
      gst_tree_keccak_post_fields (element, describe_seal ("treekeccak-set", "parts", event));
      break;
    case TK_EVENT_BACKEND:
      gst_tree_keccak_post_backend (element, event->backend);
      break;
    case TK_EVENT_FAILOVER:
      GST_ELEMENT_WARNING (element, LIBRARY, FAILED,
          ("The GPU has failed, and the CPU carries on."),
          ("%s. Now hashing with %s", event->error->message, event->backend->description));
      break;
    case TK_EVENT_WARNING:
      GST_ELEMENT_WARNING (element, RESOURCE, FAILED, ("%s.", event->error->message), (NULL));
      break;
    case TK_EVENT_ERROR:
      gst_tree_keccak_post_error (element, event->error, FALSE);
      break;
  }
}

void
gst_tree_keccak_post_backend (GstElement *element, const TkBackend *backend)
{
  g_autofree char *reason =
      backend->passed_over ? g_strconcat (". ", backend->passed_over, NULL) : g_strdup ("");

  GST_ELEMENT_INFO (element, LIBRARY, INIT, ("Hashing with the %s back end.", backend->klass->name),
      ("Hashing with the %s back end (%s)%s", backend->klass->name, backend->description, reason));
}
