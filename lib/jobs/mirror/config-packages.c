/* The settings for git, pip and Go. */
#include "jobs/mirror/config.h"

#include "base/url.h"
#include "git/mirror.h"

#include <string.h>

#define MADE_BY                                                                                    \
  "# Made by `vendorctl mirror config`. Make it again when the mirror moves or changes.\n"

void
vc_config_instead_of (GString *settings, const char *new, const char *old)
{
  vc_config_append_quoted (g_string_append (settings, "[url "), new);
  vc_config_append_quoted (g_string_append (settings, "]\n\tinsteadOf = "), old);
  g_string_append_c (settings, '\n');
}

char *
vc_config_git (const VcMirrorIndex *index, const char *location, G_GNUC_UNUSED const char *helpers,
               G_GNUC_UNUSED GError **unserved, G_GNUC_UNUSED GError **error)
{
  GString *settings = g_string_new (MADE_BY "[protocol \"file\"]\n\tallow = always\n");
  for (guint i = 0; i < index->clonable->len; i++)
    {
      const char *origin = index->clonable->pdata[i];
      if (strchr (origin, '\n') != NULL)
        continue;
      g_autofree char *path = vc_git_mirror_path (origin);
      g_autofree char *url = vc_config_url (location, path);
      g_autofree char *place = vc_mirror_locate (location, path);
      vc_config_instead_of (settings, url, origin);
      if (vc_url_has_scheme (place))
        continue;
      /* A shared mirror belongs to another user. */
      vc_config_append_quoted (g_string_append (settings, "[safe]\n\tdirectory = "), place);
      g_string_append_c (settings, '\n');
    }
  return g_string_free (settings, FALSE);
}

char *
vc_config_pip_links (const VcMirrorIndex *index, const char *location, const char *helpers,
                     GError **error)
{
  g_autoptr (GString) page = g_string_new ("<!DOCTYPE html>\n<title>Packages</title>\n");
  for (guint i = 0; i < index->files->len; i++)
    {
      const VcMirrorFile *file = index->files->pdata[i];
      if (file->user != VC_FOR_PIP || g_str_has_suffix (file->path, ".metadata"))
        continue;
      g_autofree char *url = vc_config_url (location, file->path);
      g_autofree char *line = g_markup_printf_escaped (
          "<a href=\"%s#sha256=%s\">%s</a>\n", url, vc_digest_hex (&file->sha256).text, file->name);
      g_string_append (page, line);
    }
  g_autofree char *path = vc_config_write (helpers, "packages.html", page->str, error);
  return path != NULL ? g_filename_to_uri (path, NULL, NULL) : NULL;
}

char *
vc_config_pip (const VcMirrorIndex *index, const char *location, const char *helpers,
               G_GNUC_UNUSED GError **unserved, GError **error)
{
  g_autofree char *links = vc_config_pip_links (index, location, helpers, error);
  if (links == NULL)
    return NULL;
  GString *settings = g_string_new (MADE_BY);
  g_string_append_printf (settings, "[global]\nno-index = true\nfind-links = %s\n", links);
  g_autofree char *host = vc_url_host (location);
  if (g_str_has_prefix (location, "http://"))
    g_string_append_printf (settings, "trusted-host = %s\n", host);
  return g_string_free (settings, FALSE);
}

char *
vc_config_go_proxies (const VcMirrorIndex *index, const char *location, const char *last)
{
  GString *proxies = g_string_new (NULL);
  g_autoptr (GPtrArray) origins = vc_mirror_index_registries (index, VC_FOR_GO);
  for (guint i = 0; i < origins->len; i++)
    {
      g_autofree char *path = vc_mirror_registry_path (origins->pdata[i]);
      g_autofree char *url = vc_config_url (location, path);
      g_autoptr (GString) item = g_string_new (url);
      g_string_replace (item, ",", "%2C", 0);
      g_string_append_printf (proxies, "%s,", item->str);
    }
  return g_string_free (g_string_append (proxies, last), FALSE);
}

/* Go has checked each module against its database when it was recorded, and still does against
 * go.sum. */
char *
vc_config_go (const VcMirrorIndex *index, const char *location, G_GNUC_UNUSED const char *helpers,
              G_GNUC_UNUSED GError **unserved, G_GNUC_UNUSED GError **error)
{
  g_autofree char *proxies = vc_config_go_proxies (index, location, "off");
  return g_strdup_printf (MADE_BY "GOPROXY=%s\nGOSUMDB=off\n", proxies);
}
