/* From a folder, Bazel takes downloads through --distdir, which only reads and does not depend on
 * the repository cache. From a URL it takes them through its downloader's rewrite rules. */
#include "jobs/mirror/config.h"

#include "base/error.h"
#include "base/url.h"

#include <string.h>

#define DEFAULT_REGISTRY "https://bcr.bazel.build"

static void
append_flag (GString *rc, const char *command, const char *flag, const char *value)
{
  gboolean plain
      = value[strspn (value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/:._+=%-")] == '\0';
  g_string_append_printf (rc, "%s --%s=%s", command, flag, plain ? value : "");
  if (!plain)
    vc_config_append_quoted (rc, value);
  g_string_append_c (rc, '\n');
}

/* Recipes' files are offered too: that is how to supply a download that `deps` cannot see. */
static void
add_distdirs (GString *rc, const VcMirrorIndex *index, const char *location, GError **unserved)
{
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < index->files->len; i++)
    {
      const VcMirrorFile *file = index->files->pdata[i];
      if (file->registry != NULL || file->user == VC_FOR_PIP)
        continue;
      if (file->user == VC_FOR_BAZEL && !file->pinned && !file->is_recorded)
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
rewrite_rule (const char *url, const char *target, gboolean is_folder)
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
  g_string_append_printf (rule, is_folder ? "/(.*) %s/$1\n" : " %s\n", replacement->str);
  return g_string_free (rule, FALSE);
}

static gboolean
add_rewrites (GString *rc, const VcMirrorIndex *index, const char *location, const char *helpers,
              GString *rules, GError **unserved, GError **error)
{
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < index->files->len; i++)
    {
      const VcMirrorFile *file = index->files->pdata[i];
      g_autofree char *target = vc_mirror_locate (location, file->path);
      gboolean served = file->registry != NULL || file->user != VC_FOR_BAZEL;
      for (char **url = file->urls; file->registry == NULL && *url != NULL; url++)
        if (g_str_has_prefix (*url, "http://") || g_str_has_prefix (*url, "https://"))
          {
            char *rule = rewrite_rule (*url, target, FALSE);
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
  g_autofree char *path = vc_config_write (helpers, "downloader.cfg", rules->str, error);
  if (path != NULL)
    append_flag (rc, "common", "experimental_downloader_config", path);
  return path != NULL;
}

void
vc_config_overrule (GString *policy, const char *flag, const char *const *values)
{
  g_string_append_printf (policy, "flag_policies { flag_name: \"%s\" set_value {", flag);
  for (; *values != NULL; values++)
    vc_config_append_quoted (g_string_append (policy, " flag_value: "), *values);
  g_string_append (policy, " behavior: FINAL_VALUE_IGNORE_OVERRIDES } } ");
}

static gboolean
has_registry (const GPtrArray *registries, const char *registry)
{
  return g_ptr_array_find_with_equal_func ((GPtrArray *) registries, registry, g_str_equal, NULL);
}

static gboolean
is_remote (const char *registry)
{
  return g_str_has_prefix (registry, "http");
}

/* Does Bazel ask each of the registries @held by its own URL? One that was given to vendorctl in
 * place of the project's is not asked. */
static gboolean
are_all_asked (const VcMirrorIndex *index, const GPtrArray *held)
{
  for (guint i = 0; i < held->len; i++)
    if (!is_remote (held->pdata[i])
        || (strcmp (held->pdata[i], DEFAULT_REGISTRY) != 0
            && !has_registry (index->registries, held->pdata[i])))
      return FALSE;
  return TRUE;
}

/* The registries keep their URLs, so MODULE.bazel.lock holds as it is. */
static void
rewrite_registries (GString *rules, const GPtrArray *all, const char *location)
{
  for (guint i = 0; i < all->len; i++)
    {
      if (!is_remote (all->pdata[i]))
        continue;
      g_autofree char *path = vc_mirror_registry_path (all->pdata[i]);
      g_autofree char *target = vc_mirror_locate (location, path);
      g_autofree char *rule = rewrite_rule (all->pdata[i], target, TRUE);
      g_string_append (rules, rule);
    }
}

/* The lock knows registries by their URLs, so Bazel would write it again with those of the mirror.
 * A policy is used since a release that does not know a flag passes over it there. */
static void
replace_registries (GString *rc, const VcMirrorIndex *index, const GPtrArray *all,
                    const GPtrArray *held, const char *location)
{
  g_autoptr (GPtrArray) urls = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  gboolean overrules = FALSE;
  for (guint i = 0; i < all->len; i++)
    {
      const char *registry = all->pdata[i];
      gboolean is_in_workspace = g_str_has_prefix (registry, "%workspace%");
      overrules |= has_registry (index->registries, registry)
                       ? !is_in_workspace
                       : is_remote (registry) && strcmp (registry, DEFAULT_REGISTRY) != 0;
      g_autofree char *path = vc_mirror_registry_path (registry);
      if (is_in_workspace)
        g_ptr_array_add (urls, g_strconcat ("file://", registry, NULL));
      else if (has_registry (held, registry))
        {
          g_ptr_array_add (urls, vc_config_url (location, path));
          append_flag (rc, "common", "registry", urls->pdata[urls->len - 1]);
        }
    }
  g_autoptr (GString) policy = g_string_new (NULL);
  g_string_append (rc, "# With these registries, Bazel must leave MODULE.bazel.lock alone.\n");
  if (vc_url_has_scheme (location))
    vc_config_overrule (policy, "lockfile_mode", (const char *[]){ "off", NULL });
  else
    g_string_append (policy, "flag_policies { flag_name: \"lockfile_mode\" disallow_values { "
                             "disallowed_values: \"update\" new_value: \"off\" } } ");
  if (overrules)
    {
      g_string_append (rc,
                       "# A project's own --registry would be asked first, so it is overruled.\n");
      vc_config_overrule (policy, "registry", (const char *const *) urls->pdata);
    }
  append_flag (rc, "startup", "invocation_policy", policy->str);
}

/* Bazel clears GIT_CONFIG_COUNT, so the settings go in a file that stands in for the system's. */
static gboolean
add_git (GString *rc, const VcMirrorIndex *index, const char *location, const char *helpers,
         GError **error)
{
  if (index->clonable->len == 0)
    return TRUE;
  g_autofree char *ours = vc_config_git (index, location, helpers, NULL, NULL);
  g_autofree char *settings = g_strconcat (ours, "[include]\n\tpath = /etc/gitconfig\n", NULL);
  g_autofree char *path = vc_config_write (helpers, "gitconfig", settings, error);
  g_autofree char *variable = g_strconcat ("GIT_CONFIG_SYSTEM=", path, NULL);
  append_flag (rc, "common", "repo_env", variable);
  return path != NULL;
}

char *
vc_config_bazel (const VcMirrorIndex *index, const char *location, const char *helpers,
                 GError **unserved, GError **error)
{
  g_autoptr (GString) rc = g_string_new (
      "# Made by `vendorctl mirror config`. Make it again when the mirror moves or changes.\n");
  g_autoptr (GPtrArray) held = vc_mirror_index_registries (index, VC_FOR_BAZEL);
  g_autoptr (GPtrArray) all = g_ptr_array_new_with_free_func (g_free);
  vc_mirror_merge_registries (all, index->registries);
  vc_mirror_merge_registries (all, held);
  g_autoptr (GString) rules = g_string_new (NULL);
  if (vc_url_has_scheme (location) && are_all_asked (index, held))
    rewrite_registries (rules, all, location);
  else if (held->len > 0)
    replace_registries (rc, index, all, held, location);

  if (!vc_url_has_scheme (location))
    add_distdirs (rc, index, location, unserved);
  else if (!add_rewrites (rc, index, location, helpers, rules, unserved, error))
    return NULL;
  return add_git (rc, index, location, helpers, error) ? g_strdup (rc->str) : NULL;
}
