#include "jobs/mirror/config.h"

#include "base/error.h"
#include "base/url.h"
#include "cmake/syntax.h"
#include "git/mirror.h"

#include <string.h>

static const char hook[] = {
#include "mirror-hook.cmake.inc"
};

static void
add_row (GString *text, const char *kind, const char *url, const char *place)
{
  g_autofree char *from = vc_cmake_quote (url, TRUE);
  g_autofree char *to = vc_cmake_quote (place, TRUE);
  g_string_append_printf (text, "  _vendorctl_%s(%s\n    %s)\n", kind, from, to);
}

/* @served maps URLs to the VcMirrorFiles that they stand for so far. */
static void
add_file (GString *text, const VcMirrorFile *file, const char *location, GHashTable *served,
          GError **unserved)
{
  g_autofree char *place = vc_mirror_locate (location, file->path);
  g_autofree char *uri = vc_config_url (location, file->path);
  const char *first = file->urls[0];
  const VcMirrorFile *rival = g_hash_table_lookup (served, first);
  if (file->user == VC_FOR_CMAKE && rival == NULL
      && (*first == '/' || g_str_has_prefix (first, "file:")))
    add_row (text, "local", first, place);
  if (file->user == VC_FOR_CMAKE && rival != NULL
      && !vc_digest_equal (&rival->sha256, &file->sha256))
    {
      GError *fault = NULL;
      vc_error_set (&fault, VC_ERROR_REFUSED,
                    "%s: the mirror has other content for %s too, and CMake asks "
                    "by URL; `mirror prune` drops what is old",
                    file->name, first);
      vc_error_collect (unserved, fault);
    }

  for (char **url = file->urls; *url != NULL; url++)
    if (vc_url_has_scheme (*url) && !g_hash_table_contains (served, *url))
      {
        g_hash_table_insert (served, *url, (gpointer) file);
        add_row (text, "file", *url, uri);
      }
}

char *
vc_config_cmake (const VcMirrorIndex *index, const char *location,
                 const char *helpers G_GNUC_UNUSED, GError **unserved, GError **error G_GNUC_UNUSED)
{
  GString *text = g_string_new (
      "# Written by `vendorctl mirror config`. Use it as: cmake -C THIS_FILE ...\n\n"
      "function(_vendorctl_list)\n");
  /* Where a URL has had several contents, the latest that CMake asked for wins. */
  g_autoptr (GHashTable) served = g_hash_table_new (g_str_hash, g_str_equal);
  for (int own = 1; own >= 0; own--)
    for (guint i = index->files->len; i-- > 0;)
      {
        const VcMirrorFile *file = index->files->pdata[i];
        if (file->registry == NULL && file->user != VC_FOR_PIP
            && (file->user == VC_FOR_CMAKE) == own)
          add_file (text, file, location, served, unserved);
      }
  for (guint i = 0; i < index->clonable->len; i++)
    {
      g_autofree char *path = vc_git_mirror_path (index->clonable->pdata[i]);
      g_autofree char *place = vc_mirror_locate (location, path);
      add_row (text, "git", index->clonable->pdata[i], place);
    }
  g_string_append_printf (text, "endfunction()\n\n%s", hook);
  return g_string_free (text, FALSE);
}
