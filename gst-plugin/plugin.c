#include "plugin.h"
#include "common/labels.h"
#include "common/messages.h"

#include <openssl/crypto.h>

GST_DEBUG_CATEGORY (gst_tree_keccak_debug);

/* The elements register with a GPU or without: one is looked for when an element starts. */
static gboolean
plugin_init (GstPlugin *plugin)
{
  GST_DEBUG_CATEGORY_INIT (gst_tree_keccak_debug, "treekeccak", 0, "Tamper-evident recording");

  /* Streaming threads may still be ending when the host exits, and libcrypto's clean-up would then
   * free their state a second time. */
  OPENSSL_init_crypto (OPENSSL_INIT_NO_ATEXIT, NULL);
  gst_tree_keccak_register_tags ();
  gst_tree_keccak_register_meta ();
  return GST_ELEMENT_REGISTER (treekeccaksink, plugin) &&
      GST_ELEMENT_REGISTER (treekeccak, plugin) && GST_ELEMENT_REGISTER (treekeccakverify, plugin);
}

#define PACKAGE "treekeccak"

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, treekeccak,
    "Tamper-evident recording with Keccak tree hashes", plugin_init, TK_VERSION, "MIT/X11",
    "TreeKeccak", TK_PACKAGE_ORIGIN)
