#include "jobs/mirror/mirror.h"

#include "base/error.h"
#include "base/file.h"
#include "base/url.h"
#include "jobs/mirror/config.h"
#include "net/mirrors.h"

#include <string.h>
#include <unistd.h>

static const struct
{
  const char *name;
  VcMirrorUser user;
  VcConfigWriter *write;
} tools[] = {
  { "bazel", VC_FOR_BAZEL, vc_config_bazel }, { "cmake", VC_FOR_CMAKE, vc_config_cmake },
  { "git", VC_MIRROR_USERS, vc_config_git },  { "pip", VC_FOR_PIP, vc_config_pip },
  { "go", VC_FOR_GO, vc_config_go },
};

char *
vc_config_write (const char *helpers, const char *name, const char *text, GError **error)
{
  g_autofree char *path = g_build_filename (helpers, name, NULL);
  return vc_write_file (path, text, strlen (text), error) ? g_steal_pointer (&path) : NULL;
}

char *
vc_config_url (const char *location, const char *path)
{
  g_autofree char *place = vc_mirror_locate (location, path);
  return vc_url_has_scheme (place) ? g_steal_pointer (&place)
                                   : g_filename_to_uri (place, NULL, NULL);
}

void
vc_config_append_quoted (GString *out, const char *text)
{
  g_string_append_c (out, '"');
  for (; *text != '\0'; text++)
    g_string_append_c (strchr ("\"\\", *text) != NULL ? g_string_append_c (out, '\\') : out, *text);
  g_string_append_c (out, '"');
}

/* A copy that left out the symlinks looks whole until a build needs one. */
static void
find_lost (const VcMirrorIndex *index, const char *location, VcMirrorUser user, GError **unserved)
{
  g_autoptr (GPtrArray) places = vc_mirror_index_places (index);
  for (guint i = 0; !vc_url_has_scheme (location) && i < places->len; i++)
    {
      const VcMirrorPlace *place = places->pdata[i];
      g_autofree char *path = vc_mirror_locate (location, place->path);
      if (place->file->user == user && access (path, R_OK) != 0)
        {
          GError *fault = NULL;
          vc_error_set (&fault, VC_ERROR_REFUSED, "%s: %s cannot be read", place->file->name, path);
          vc_error_hint (&fault, "`vendorctl mirror add` repairs a mirror");
          vc_error_collect (unserved, fault);
        }
    }
}

static gboolean
has_recorded (const VcMirrorIndex *index, VcMirrorUser user)
{
  for (guint i = 0; i < index->files->len; i++)
    {
      const VcMirrorFile *file = index->files->pdata[i];
      if (file->is_recorded && file->user == user && file->registry == NULL)
        return TRUE;
    }
  return FALSE;
}

char *
vc_mirror_config (const VcContext *context, const char *mirror, const char *tool,
                  const char *helpers, GError **unserved, GError **error)
{
  gsize i = 0;
  while (i < G_N_ELEMENTS (tools) && strcmp (tools[i].name, tool) != 0)
    i++;
  if (i == G_N_ELEMENTS (tools))
    return vc_fail_null (error, VC_ERROR_INVALID,
                         "`mirror config` needs --for bazel, cmake, git, pip or go");
  g_autofree char *location = vc_mirror_resolve (context->fetcher, mirror);
  if (vc_url_has_scheme (location) && !g_str_has_prefix (location, "http"))
    {
      vc_error_set (error, VC_ERROR_INVALID, "%s reads a mirror only from a folder or over HTTP",
                    tool);
      vc_error_hint (error, "give the bucket's https:// URL");
      return NULL;
    }

  /* Not among the cache's entries, so no clean-up takes them away from under a build. */
  g_autofree char *shown = vc_url_redact (location);
  VcDigest key = vc_digest_of (shown, strlen (shown));
  g_autofree char *folder
      = helpers != NULL ? g_canonicalize_filename (helpers, NULL)
                        : g_strdup_printf ("%s/config/%.16s", vc_cache_path (context->cache),
                                           vc_digest_hex (&key).text);
  if (strpbrk (location, "\r\n") != NULL || strpbrk (folder, "\r\n") != NULL)
    return vc_fail_null (error, VC_ERROR_INVALID, "settings cannot name a path with a line break");
  g_autoptr (VcMirrorIndex) index = vc_mirror_require_index (context->fetcher, location, error);
  if (index == NULL)
    return NULL;
  if (strcmp (shown, location) != 0)
    vc_say (context->progress, VC_SAY_NOTICE, "credentials are left out; put them in ~/.netrc");
  if (tools[i].user == VC_FOR_BAZEL && !vc_url_has_scheme (location)
      && has_recorded (index, VC_FOR_BAZEL))
    vc_say (context->progress, VC_SAY_NOTICE,
            "from a folder, Bazel takes only the recorded downloads whose hash it knows; "
            "`vendorctl mirror serve` gives it all");
  find_lost (index, location, tools[i].user, unserved);
  return tools[i].write (index, shown, folder, unserved, error);
}
