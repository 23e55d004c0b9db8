#include "command.h"
#include "hash/backend.h"
#include "hash/kernels/kernel.h"
#include "hash/workers.h"
#include "process/terminal.h"

#include <stdio.h>

#define BLACKLIST_ADVICE                                                                  \
  "GStreamer has blacklisted libgsttreekeccak.so, since it once failed to load. Run "     \
  "gst-inspect-1.0 on that file to see why. Once that is mended, delete the registry in " \
  "~/.cache/gstreamer-1.0 (or the file that GST_REGISTRY names), and it is loaded again"

/* The registry is only read. An update would load every new plugin, and drop those off the path. */
static gboolean
is_blacklisted (void)
{
  g_auto (GStrv) environment =
      g_environ_setenv (g_get_environ (), "GST_REGISTRY_UPDATE", "no", TRUE);
  g_autofree char *listing = NULL;

  /* Where there is no registry yet, it would make one from these. */
  environment = g_environ_setenv (environment, "GST_PLUGIN_SYSTEM_PATH_1_0", "", TRUE);
  environment = g_environ_setenv (environment, "GST_PLUGIN_PATH_1_0", "", TRUE);
  return g_spawn_sync (NULL, (char *[]){ "gst-inspect-1.0", "--print-blacklist", NULL },
             environment, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &listing,
             NULL, NULL, NULL) &&
      strstr (listing, "libgsttreekeccak.so");
}

static void
print_text (const TkKernel *chosen, char *const *devices, const GError *no_gpu)
{
  printf ("treekeccak %s\nback ends  cpu%s\ncpu        %s, %s\nkernels   ", TK_VERSION,
      devices ? ", cuda" : "", chosen->name, tk_words_amount (tk_workers_cores (), "thread").text);
  for (const TkKernel *const *kernel = tk_kernel_list (); *kernel; kernel++)
    printf (" %s (%s)%s", (*kernel)->name, tk_words_amount ((*kernel)->width, "state").text,
        kernel[1] ? "," : "\n");

  if (!devices)
    printf ("cuda       %s\n", no_gpu->message);
  for (int i = 0; devices && devices[i]; i++)
    printf ("device %-3d %s\n", i, devices[i]);
  if (is_blacklisted ())
    printf ("plugin     %s\n", BLACKLIST_ADVICE);
}

static void
print_json (const TkKernel *chosen, char *const *devices, const GError *no_gpu)
{
  json_t *kernel_list = json_array (), *device_list = json_array ();

  for (const TkKernel *const *kernel = tk_kernel_list (); *kernel; kernel++)
    json_array_append_new (kernel_list, json_string ((*kernel)->name));
  for (int i = 0; devices && devices[i]; i++)
    json_array_append_new (device_list, tk_json_text (devices[i]));

  tk_json_print_line (json_pack ("{ss s[ss*] s{ss so si} so so sb}", "version", TK_VERSION,
      "backends", "cpu", devices ? "cuda" : NULL, "cpu", "kernel", chosen->name, "kernels",
      kernel_list, "threads", (int) tk_workers_cores (), "devices", device_list, "cuda_error",
      tk_json_text (no_gpu ? no_gpu->message : NULL), "plugin_blacklisted", is_blacklisted ()));
}

static int
run_info (const TkCommand *command, char **argv)
{
  gboolean json = FALSE;
  const GOptionEntry entries[] = {
    { "json", 0, 0, G_OPTION_ARG_NONE, &json, "Print one line of JSON", NULL },
    G_OPTION_ENTRY_NULL,
  };
  g_auto (GStrv) arguments = tk_command_parse (command, argv, entries, NULL, NULL);
  g_autoptr (GError) error = NULL;

  if (!arguments)
    return TK_EXIT_TROUBLE;

  const TkKernel *chosen = tk_kernel_find (NULL, &error);
  if (!chosen)
    return tk_complain ("%s", error->message);

  g_auto (GStrv) devices = tk_backend_list_devices (&error);
  (json ? print_json : print_text) (chosen, devices, error);
  return 0;
}

const TkCommand tk_command_info = {
  "info",
  NULL,
  "Show the back ends, GPUs and CPU kernels of this machine",
  "Examples:\n"
  "  treekeccak info\n"
  "  TREEKECCAK_CPU_KERNEL=portable treekeccak info --json\n",
  run_info,
};
