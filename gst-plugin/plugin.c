#include "plugin.h"

#include <openssl/crypto.h>

GST_DEBUG_CATEGORY (gst_tree_keccak_debug);

/* The elements register with a GPU or without: one is looked for when an element starts. */
static gboolean
plugin_init (GstPlugin *plugin)
{
  static const char *no_tags[] = { NULL };

  GST_DEBUG_CATEGORY_INIT (gst_tree_keccak_debug, "treekeccak", 0, "Tamper-evident recording");

  /* Streaming threads may still be ending when the host exits, and libcrypto's clean-up would then
   * free their state a second time. */
  OPENSSL_init_crypto (OPENSSL_INIT_NO_ATEXIT, NULL);
  /* gst-launch-1.0 -t prints a tag's nick, so that is the name too. */
  gst_tag_register_static (GST_TAG_TREE_KECCAK_SEGMENT_HASH, GST_TAG_FLAG_META, G_TYPE_STRING,
      GST_TAG_TREE_KECCAK_SEGMENT_HASH, "The tree hash of the latest segment, in hex", NULL);
  gst_tag_register_static (GST_TAG_TREE_KECCAK_TOP_HASH, GST_TAG_FLAG_META, G_TYPE_STRING,
      GST_TAG_TREE_KECCAK_TOP_HASH, "The hash over all segments of the recording, in hex", NULL);
  /* A meta without tags stays on a buffer whatever is done to that. */
  gst_meta_register_custom (GST_TREE_KECCAK_META, no_tags, NULL, NULL, NULL);
  return GST_ELEMENT_REGISTER (treekeccaksink, plugin) &&
      GST_ELEMENT_REGISTER (treekeccak, plugin) && GST_ELEMENT_REGISTER (treekeccakverify, plugin);
}

#define PACKAGE "treekeccak"

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, treekeccak,
    "Tamper-evident recording with Keccak tree hashes", plugin_init, TK_VERSION, "MIT/X11",
    "TreeKeccak", TK_PACKAGE_ORIGIN)
