#include "base/between.h"

#include "base/path.h"

#include <string.h>

char *
vc_path_between (const char *folder, const char *path)
{
  g_autofree char *shared = g_strdup (folder + strspn (folder, "/"));
  path += strspn (path, "/");
  g_autoptr (GString) up = g_string_new (NULL);
  while (vc_path_below (path, shared) == NULL)
    {
      char *slash = strrchr (shared, '/');
      *(slash != NULL ? slash : shared) = '\0';
      g_string_append (up, up->len > 0 ? "/.." : "..");
    }
  const char *down = vc_path_below (path, shared);
  return up->len > 0 || *down != '\0' ? vc_path_join (up->str, down) : g_strdup (".");
}
