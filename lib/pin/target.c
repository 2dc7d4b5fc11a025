#include "pin/target.h"

#include "base/error.h"
#include "base/path.h"
#include "base/url.h"
#include "git/tree.h"
#include "net/forge.h"
#include "pin/file-name.h"
#include "pin/newer.h"
#include "pin/subfolder.h"
#include "tree/folder.h"

#include <string.h>

/* What every version of @pin shares with it. It borrows from @pin. */
static VcPin
outline_of (const VcPin *pin)
{
  return (VcPin){ .executable = pin->executable,
                  .auth_patterns = pin->auth_patterns,
                  .submodule_choice = pin->submodule_choice,
                  .submodules = pin->submodules,
                  .include = pin->include,
                  .exclude = pin->exclude,
                  .add_prefix = pin->add_prefix,
                  .upstream_git = pin->upstream_git };
}

static void
set_label (VcPin *target, const char *label)
{
  g_free (target->label);
  target->label = vc_url_redact (label);
}

VcPin *
vc_target_new (const VcPin *pin, const VcPin *values, const char *label)
{
  VcPin *target = vc_pin_open (pin->context, pin->name, values);
  target->replaces = vc_pin_ref ((VcPin *) pin);
  set_label (target, label);
  return target;
}

/* The folder of @tree that holds the single file at @url: it is at the longest end of the URL that
 * the tree has. */
static char *
folder_of_file (VcTree *tree, const char *url, GError **error)
{
  for (const char *path = url; (path = strchr (path, '/')) != NULL;)
    {
      g_autofree char *clean = vc_path_clean (++path, NULL);
      g_autoptr (VcFile) file = NULL;
      if (clean != NULL && *clean != '\0' && !vc_tree_read (tree, clean, &file, error))
        return NULL;
      if (file != NULL)
        return vc_path_parent (clean);
    }
  return g_strdup ("");
}

VcPin *
vc_target_open_commit (VcPin *pin, const VcCommitId *commit, GError **error)
{
  /* This is where a commit that upstream does not have is noticed. */
  VcGitRepo *repo = vc_pin_repo (pin, error);
  g_autoptr (VcTree) whole
      = repo != NULL ? vc_git_tree_new_sparse (repo, commit, NULL, error) : NULL;
  if (whole == NULL)
    return NULL;
  g_autofree char *folder = pin->kind == VC_PIN_FILE ? folder_of_file (whole, pin->urls[0], error)
                                                     : g_strdup (vc_pin_folder (pin, whole));
  if (folder == NULL)
    return NULL;

  VcPin values = outline_of (pin);
  values.kind = VC_PIN_GIT;
  values.git = pin->upstream_git;
  values.commit = values.upstream_ref = (char *) commit->text;
  values.strip_prefix = folder;
  values.sparse = TRUE;
  VcPin *target = vc_target_new (pin, &values, commit->text);
  target->by_ref = TRUE;
  return target;
}

/* With its folder gone, a target would seem to have deleted every file. */
static gboolean
check_folder (const VcPin *target, GError **error)
{
  if (*target->folder == '\0')
    return TRUE;
  g_autoptr (GPtrArray) files = vc_tree_list (target->tree, "", error);
  if (files == NULL || files->len > 0)
    return files != NULL;
  vc_error_set (error, VC_ERROR_CONFLICT, "%s uses the folder %s, which %s does not have",
                target->name, target->folder, target->label);
  vc_error_hint (
      error, "if upstream has moved it, give its new place as a folder, or change `strip_prefix`");
  return FALSE;
}

VcPin *
vc_target_open_ref (VcPin *pin, const char *ref, GError **error)
{
  if (vc_pin_repo (pin, error) == NULL)
    {
      if (strcmp (ref, "latest") != 0)
        vc_error_within (error, "there is no folder or archive %s", ref);
      return NULL;
    }
  vc_git_set_base (pin->repo, pin->upstream_ref);
  g_autofree char *latest = NULL;
  if (strcmp (ref, "latest") == 0)
    {
      ref = latest = vc_pin_latest_release (pin, error);
      if (latest == NULL)
        return NULL;
    }

  VcCommitId commit;
  if (!vc_git_resolve (pin->repo, ref, &commit, error))
    return NULL;
  g_autoptr (VcPin) target = vc_target_open_commit (pin, &commit, error);
  if (target == NULL)
    return NULL;
  set_label (target, g_str_has_prefix (ref, VC_TAG_PREFIX) ? ref + strlen (VC_TAG_PREFIX) : ref);
  return check_folder (target, error) ? g_steal_pointer (&target) : NULL;
}

/* @path holds what is at @location, which upstream calls @ref if that is not NULL. */
static VcPin *
open_local_copy (const VcPin *pin, const char *location, const char *path, const char *ref)
{
  /* The top folder of a stand-in may have any name. */
  g_autofree char *prefix = *pin->folder != '\0' ? vc_path_join ("top", pin->folder) : NULL;
  g_autofree char *file_name = pin->kind == VC_PIN_FILE ? vc_url_file_name (pin->urls[0]) : NULL;

  VcPin values = outline_of (pin);
  values.kind = pin->kind == VC_PIN_FILE ? VC_PIN_FILE : VC_PIN_ARCHIVE;
  values.urls = (char *[]){ (char *) location, NULL };
  values.stand_in = (char *) path;
  values.strip_prefix = pin->kind == VC_PIN_GIT ? prefix : pin->strip_prefix;
  values.file_name = pin->file_name != NULL ? pin->file_name : file_name;
  values.upstream_ref = (char *) ref;
  return vc_target_new (pin, &values, location);
}

VcPin *
vc_target_open_path (const VcPin *pin, const char *path)
{
  return open_local_copy (pin, path, path, NULL);
}

static VcPin *
open_url (const VcPin *pin, const char *url, GError **error)
{
  g_autoptr (VcDownload) download
      = vc_download_new (pin->name, (char *[]){ (char *) url, NULL }, NULL);
  if (!vc_fetch_all (pin->context->fetcher, &download, 1, VC_FETCH_DEFAULT, error))
    return NULL;
  g_autoptr (VcForgeUrl) forge = pin->upstream_git != NULL ? vc_forge_parse (url) : NULL;
  return open_local_copy (pin, url, download->path, forge != NULL ? forge->ref : NULL);
}

/* The folder at @path may be the tree itself, or a whole checkout that has the tree as a subfolder.
 * Gives the path of the tree. */
static char *
find_tree_in (VcPin *pin, const char *path)
{
  g_autofree char *git = g_build_filename (path, ".git", NULL);
  g_autoptr (VcTree) checkout
      = g_file_test (git, G_FILE_TEST_EXISTS) ? vc_folder_tree_new (path, NULL) : NULL;
  const char *folder = vc_pin_folder (pin, checkout);
  g_autofree char *inner = g_build_filename (path, folder, NULL);
  if (*folder == '\0' || !g_file_test (inner, G_FILE_TEST_IS_DIR))
    return g_strdup (path);
  /* The tree may have a folder of that name itself. */
  g_autoptr (GPtrArray) own = checkout != NULL ? NULL : vc_tree_list (pin->tree, folder, NULL);
  return own != NULL && own->len > 0 ? g_strdup (path) : g_steal_pointer (&inner);
}

static VcPin *
open_location (VcPin *pin, const char *text, GError **error)
{
  g_autofree char *local = vc_url_local_path (text);
  g_autofree char *path = local != NULL ? g_canonicalize_filename (local, NULL) : NULL;
  if (path != NULL && !g_file_test (path, G_FILE_TEST_EXISTS))
    return vc_fail_null (error, VC_ERROR_INVALID, "there is no folder or archive at %s", path);
  g_autofree char *tree = path != NULL ? find_tree_in (pin, path) : NULL;
  VcPin *target = tree != NULL ? vc_target_open_path (pin, tree) : open_url (pin, text, error);
  if (target != NULL)
    set_label (target, text);
  return target;
}

char *
vc_target_version (const VcPin *target)
{
  if (target->version != NULL)
    return g_strdup (target->version);
  g_autofree char *file = target->by_ref ? NULL : vc_url_file_name (target->label);
  if (file != NULL)
    return vc_file_name_version (file);
  return g_strdup (vc_pin_version (&(VcPin){ .kind = VC_PIN_GIT, .ref = target->label }));
}

gboolean
vc_target_is_location (const char *text)
{
  return *text == '/' || *text == '.' || vc_url_has_scheme (text)
         || (strcmp (text, "latest") != 0 && g_file_test (text, G_FILE_TEST_EXISTS));
}

VcPin *
vc_target_open (VcPin *pin, const char *text, GError **error)
{
  if (*text == '\0')
    {
      vc_error_set (error, VC_ERROR_INVALID, "the target for %s is empty", pin->name);
      vc_error_hint (error, "give a ref, an archive or a folder");
      return NULL;
    }
  if (!vc_target_is_location (text))
    return vc_target_open_ref (pin, text, error);
  if (pin->upstream_git != NULL && strchr (text, '/') == NULL && *text != '.'
      && g_file_test (text, G_FILE_TEST_IS_DIR))
    vc_say (pin->context->progress, VC_SAY_NOTICE,
            "%s is taken as a folder; for a ref of that name, write refs/tags/%s or refs/heads/%s",
            text, text, text);
  return open_location (pin, text, error);
}

const char *
vc_target_split (const char *text, char **name)
{
  /* A URL or a path may hold an = too. A name has a / or a : only after its system or an @. */
  gsize length = strcspn (text, "=");
  gboolean named
      = g_regex_match_simple ("^(bazel:|cmake:)?[^=/:@]+(@[^=?]+)?=", text, G_REGEX_RAW, 0);
  *name = named ? g_strndup (text, length) : NULL;
  return named ? text + length + 1 : text;
}
