#include "base/lazy.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

VcAnyFunction
vc_lazy_find (_Atomic VcAnyFunction *found, const char *soname, const char *name)
{
  VcAnyFunction function = *found;
  if (function != NULL)
    return function;
  void *library = dlopen (soname, RTLD_LAZY);
  void *symbol = library != NULL ? dlsym (library, name) : NULL;
  if (symbol == NULL)
    {
      fprintf (stderr, "error: %s\nhint: vendorctl needs %s; install it\n", dlerror (), soname);
      _Exit (3);
    }
  memcpy (&function, &symbol, sizeof function);
  *found = function;
  return function;
}
