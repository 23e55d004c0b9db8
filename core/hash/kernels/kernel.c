#include "hash/kernels/kernel.h"

#include <pthread.h>
#include <sys/auxv.h>

static const TkKernel *list[4];

static void
fill_list (void)
{
  gsize count = 0;

#if defined(__x86_64__)
  if (__builtin_cpu_supports ("avx512f"))
    list[count++] = &tk_kernel_avx512;
  if (__builtin_cpu_supports ("avx2"))
    list[count++] = &tk_kernel_avx2;
#elif defined(__AARCH64EL__)
  if (getauxval (AT_HWCAP) & HWCAP_SHA3)
    list[count++] = &tk_kernel_neon_sha3;
  list[count++] = &tk_kernel_neon;
#endif
  list[count] = &tk_kernel_portable;
}

/* This calls nothing in GLib, so that the kernels can be tested on a target that has only libc. */
const TkKernel *const *
tk_kernel_list (void)
{
  static pthread_once_t once = PTHREAD_ONCE_INIT;

  pthread_once (&once, fill_list);
  return list;
}

const TkKernel *
tk_kernel_find (const char *name, GError **error)
{
  g_autoptr (GString) names = g_string_new (NULL);

  if (!name)
    name = g_getenv ("TREEKECCAK_CPU_KERNEL");

  for (const TkKernel *const *kernel = tk_kernel_list (); *kernel; kernel++) {
    if (!name || !*name || g_str_equal (name, (*kernel)->name))
      return *kernel;
    g_string_append_printf (names, "%s%s", names->len ? ", " : "", (*kernel)->name);
  }
  tk_fail (error, TK_ERROR_INVALID,
      "This CPU does not run the kernel \"%s\"; set TREEKECCAK_CPU_KERNEL to one of %s", name,
      names->str);
  return NULL;
}
