#include "kernels/kernel.h"

const TkKernel *const *
tk_kernel_list (void)
{
  static const TkKernel *list[4];
  static gsize filled;

  if (g_once_init_enter (&filled)) {
    gsize count = 0;

#if defined(__x86_64__)
    if (__builtin_cpu_supports ("avx512f"))
      list[count++] = &tk_kernel_avx512;
    if (__builtin_cpu_supports ("avx2"))
      list[count++] = &tk_kernel_avx2;
#endif
    list[count++] = &tk_kernel_portable;
    g_once_init_leave (&filled, count);
  }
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
  g_set_error (error, TK_ERROR, TK_ERROR_INVALID,
      "This CPU does not run the kernel \"%s\"; set TREEKECCAK_CPU_KERNEL to one of %s", name,
      names->str);
  return NULL;
}
