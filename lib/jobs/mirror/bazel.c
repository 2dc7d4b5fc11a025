/* From a folder, Bazel takes downloads through --distdir, which only reads and does not depend on
 * the repository cache. From a URL it takes them through its downloader's rewrite rules. */
#include "jobs/mirror/bazel.h"

#include "base/error.h"
#include "base/file.h"
#include "base/url.h"
#include "git/mirror.h"

#include <string.h>

#define DEFAULT_REGISTRY "https://bcr.bazel.build"

/* A bazelrc, git's settings and a text protocol buffer all read this the same way. */
static void
append_quoted (GString *out, const char *text)
{
  g_string_append_c (out, '"');
  for (; *text != '\0'; text++)
    g_string_append_c (strchr ("\"\\", *text) != NULL ? g_string_append_c (out, '\\') : out, *text);
  g_string_append_c (out, '"');
}

static void
append_flag (GString *rc, const char *command, const char *flag, const char *value)
{
  gboolean plain
      = value[strspn (value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/:._+=%-")] == '\0';
  g_string_append_printf (rc, "%s --%s=%s", command, flag, plain ? value : "");
  if (!plain)
    append_quoted (rc, value);
  g_string_append_c (rc, '\n');
}

static char *
write_helper (const char *helpers, const char *name, const GString *text, GError **error)
{
  g_autofree char *path = g_build_filename (helpers, name, NULL);
  return vc_write_file (path, text->str, text->len, error) ? g_steal_pointer (&path) : NULL;
}

/* Recipes' files are offered too: that is how to supply a download that `deps` cannot see. */
static void
add_distdirs (GString *rc, const VcMirrorIndex *index, const char *location, GError **unserved)
{
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < index->files->len; i++)
    {
      const VcMirrorFile *file = index->files->pdata[i];
      if (file->registry != NULL)
        continue;
      if (file->user == VC_FOR_BAZEL && !file->pinned)
        {
          GError *fault = NULL;
          vc_error_set (&fault, VC_ERROR_REFUSED,
                        "%s (%s) has no hash, so Bazel takes it only over HTTP", file->name,
                        file->urls[0]);
          vc_error_hint (&fault, "serve the mirror and give its URL, or declare sha256 = \"%s\"",
                         vc_digest_hex (&file->sha256).text);
          vc_error_collect (unserved, fault);
        }
      g_autofree char *path = vc_mirror_locate (location, file->path);
      char *folder = g_path_get_dirname (path);
      if (g_hash_table_add (seen, folder))
        append_flag (rc, "common", "distdir", folder);
    }
}

/* A rule is three words. Its pattern must match all of a URL after the scheme, with the secrets
 * that the index leaves out. */
static char *
rewrite_rule (const char *url, const char *target)
{
  GString *rule = g_string_new ("rewrite (?:[^/]*@)?");
  for (const char *at = strstr (url, "://") + 3; *at != '\0'; at++)
    if (g_str_has_prefix (at, "=REDACTED"))
      {
        g_string_append (rule, "=[^&]*");
        at += strlen ("REDACTED");
      }
    else if (g_ascii_isspace (*at) || g_ascii_iscntrl (*at))
      g_string_append_printf (rule, "\\x%02x", (guint) *at);
    else
      g_string_append_printf (rule, "%s%c", strchr ("\\^$.|?*+()[]{}", *at) ? "\\" : "", *at);
  g_autoptr (GString) replacement = g_string_new (target);
  g_string_replace (replacement, "$", "%24", 0);
  g_string_replace (replacement, " ", "%20", 0);
  g_string_append_printf (rule, " %s\n", replacement->str);
  return g_string_free (rule, FALSE);
}

static gboolean
add_rewrites (GString *rc, const VcMirrorIndex *index, const char *location, const char *helpers,
              GError **unserved, GError **error)
{
  g_autoptr (GString) rules = g_string_new (NULL);
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < index->files->len; i++)
    {
      const VcMirrorFile *file = index->files->pdata[i];
      g_autofree char *target = vc_mirror_locate (location, file->path);
      gboolean served = file->registry != NULL || file->user != VC_FOR_BAZEL;
      for (char **url = file->urls; file->registry == NULL && *url != NULL; url++)
        if (g_str_has_prefix (*url, "http://") || g_str_has_prefix (*url, "https://"))
          {
            char *rule = rewrite_rule (*url, target);
            if (g_hash_table_add (seen, rule))
              g_string_append (rules, rule);
            served = TRUE;
          }
      if (!served)
        {
          GError *fault = NULL;
          vc_error_set (&fault, VC_ERROR_REFUSED,
                        "%s (%s) is no HTTP URL, so Bazel cannot be sent to another", file->name,
                        file->urls[0]);
          vc_error_hint (&fault, "give the mirror as a folder");
          vc_error_collect (unserved, fault);
        }
    }
  g_autofree char *path = write_helper (helpers, "downloader.cfg", rules, error);
  if (path != NULL)
    append_flag (rc, "common", "experimental_downloader_config", path);
  return path != NULL;
}

static char *
as_url (const char *location, const char *path)
{
  g_autofree char *place = vc_mirror_locate (location, path);
  return vc_url_has_scheme (place) ? g_steal_pointer (&place)
                                   : g_filename_to_uri (place, NULL, NULL);
}

static void
add_registries (GString *rc, const VcMirrorIndex *index, const char *location)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GString) policy = g_string_new ("flag_policies { flag_name: \"registry\" set_value {");
  gboolean own_remote = FALSE;
  for (guint i = 0; i < index->files->len; i++)
    {
      char *registry = ((const VcMirrorFile *) index->files->pdata[i])->registry;
      if (registry == NULL || !g_hash_table_add (seen, registry))
        continue;
      g_autofree char *path = vc_mirror_registry_path (registry);
      g_autofree char *url = as_url (location, path);
      append_flag (rc, "common", "registry", url);
      append_quoted (g_string_append (policy, " flag_value: "), url);
      own_remote |= g_str_has_prefix (registry, "http") && strcmp (registry, DEFAULT_REGISTRY) != 0;
    }
  if (!own_remote)
    return;
  g_string_append (rc, "# A project's own --registry would be asked first, so it is overruled.\n");
  g_string_append (policy, " behavior: FINAL_VALUE_IGNORE_OVERRIDES } }");
  append_flag (rc, "startup", "invocation_policy", policy->str);
}

/* Bazel clears GIT_CONFIG_COUNT, so the settings go in a file that stands in for the system's. */
static gboolean
add_git (GString *rc, const VcMirrorIndex *index, const char *location, const char *helpers,
         GError **error)
{
  if (index->clonable->len == 0)
    return TRUE;
  g_autoptr (GString) settings = g_string_new ("[include]\n\tpath = /etc/gitconfig\n"
                                               "[protocol \"file\"]\n\tallow = always\n");
  for (guint i = 0; i < index->clonable->len; i++)
    {
      const char *origin = index->clonable->pdata[i];
      if (strchr (origin, '\n') != NULL)
        continue;
      g_autofree char *path = vc_git_mirror_path (origin);
      g_autofree char *url = as_url (location, path);
      g_autofree char *place = vc_mirror_locate (location, path);
      append_quoted (g_string_append (settings, "[url "), url);
      append_quoted (g_string_append (settings, "]\n\tinsteadOf = "), origin);
      /* A shared mirror belongs to another user. */
      if (!vc_url_has_scheme (place))
        append_quoted (g_string_append (settings, "\n[safe]\n\tdirectory = "), place);
      g_string_append_c (settings, '\n');
    }
  g_autofree char *path = write_helper (helpers, "gitconfig", settings, error);
  g_autofree char *variable = g_strconcat ("GIT_CONFIG_SYSTEM=", path, NULL);
  append_flag (rc, "common", "repo_env", variable);
  return path != NULL;
}

char *
vc_mirror_config_bazel (const VcMirrorIndex *index, const char *location, const char *helpers,
                        GError **unserved, GError **error)
{
  g_autoptr (GString) rc = g_string_new (
      "# Made by `vendorctl mirror config`. Make it again when the mirror moves or changes.\n");
  if (!vc_url_has_scheme (location))
    add_distdirs (rc, index, location, unserved);
  else if (!add_rewrites (rc, index, location, helpers, unserved, error))
    return NULL;
  add_registries (rc, index, location);
  return add_git (rc, index, location, helpers, error) ? g_strdup (rc->str) : NULL;
}
