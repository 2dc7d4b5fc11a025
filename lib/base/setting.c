#include "base/setting.h"

#include <glib.h>

const char *
vc_setting (const char *name, const char *otherwise)
{
  const char *value = g_getenv (name);
  return value != NULL && *value != '\0' ? value : otherwise;
}
