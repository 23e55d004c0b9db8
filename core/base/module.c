#include "base/module.h"

#include "base/error.h"

#include <dlfcn.h>

/* The modules lie beside this library, in a build folder as in an installation. */
void *
tk_module_find (const char *library, const char *module, const char *name, GError **error)
{
  static const char anchor = 0;
  Dl_info self;
  g_autofree char *folder = dladdr (&anchor, &self) ? g_path_get_dirname (self.dli_fname) : NULL;
  g_autofree char *path = g_build_filename (folder ? folder : "/", module, NULL);
  void *handle = dlopen (path, RTLD_LAZY);
  void *symbol = handle ? dlsym (handle, name) : NULL;

  if (!symbol)
    tk_fail (error, TK_ERROR_READ, "Cannot load %s: %s", library, dlerror ());
  return symbol;
}
