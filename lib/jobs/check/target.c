#include "jobs/check/target.h"

#include "base/error.h"
#include "base/path.h"
#include "base/url.h"
#include "git/tree.h"
#include "net/forge.h"
#include "pin/files.h"
#include "pin/release.h"

#include <string.h>

static VcPin *
pin_new (const VcStepScope *scope, VcTree *tree, gboolean is_git, char *const *urls,
         const char *strip_prefix)
{
  VcPin *pin = g_new0 (VcPin, 1);
  pin->scope = *scope;
  pin->tree = tree;
  /* An archive wraps the repository in one more folder. */
  const char *inner = is_git || strip_prefix == NULL ? strip_prefix : strchr (strip_prefix, '/');
  pin->folder = inner != NULL ? vc_path_clean (inner + (*inner == '/'), NULL) : NULL;
  if (pin->folder == NULL)
    pin->folder = g_strdup ("");
  g_autofree char *path
      = !is_git && urls != NULL && *urls != NULL ? vc_url_local_path (*urls) : NULL;
  pin->at_hand = path != NULL || g_hash_table_contains (scope->context->sources, scope->name);
  return pin;
}

VcPin *
vc_pin_of_source (const VcContext *context, const VcSource *source)
{
  VcStepScope scope = vc_step_scope (context, source);
  VcPin *pin = pin_new (&scope, vc_origin_open (context, source), source->kind == VC_SOURCE_GIT,
                        source->urls, source->strip_prefix);
  pin->source = source;
  return pin;
}

VcPin *
vc_pin_of_declaration (const VcStepScope *scope, const VcDeclaration *declaration, VcTree *origin)
{
  VcPin *pin = pin_new (scope, vc_tree_ref (origin), declaration->kind == VC_DECLARED_GIT,
                        declaration->urls, declaration->strip_prefix);
  pin->declaration = declaration;
  return pin;
}

typedef struct
{
  VcTree tree;
  GError *reason;
} Absent;

static gboolean
absent_list (VcTree *tree, G_GNUC_UNUSED const char *folder, G_GNUC_UNUSED GPtrArray *paths,
             GError **error)
{
  g_propagate_error (error, g_error_copy (((Absent *) tree)->reason));
  return FALSE;
}

static gboolean
absent_read (VcTree *tree, const char *path, G_GNUC_UNUSED VcFile **file, GError **error)
{
  return absent_list (tree, path, NULL, error);
}

static void
absent_clear (VcTree *tree)
{
  g_error_free (((Absent *) tree)->reason);
}

VcTree *
vc_pin_origin (const VcContext *context, const VcDeclaration *declaration, VcTree *declarer,
               GError **error)
{
  static const VcTreeClass class = { absent_read, absent_list, .clear = absent_clear };
  GError *failure = NULL;
  VcTree *origin = vc_declared_origin (context, declaration, declarer, &failure);
  if (g_error_matches (failure, VC_ERROR, VC_ERROR_MISSING))
    {
      origin = vc_tree_alloc (&class, sizeof (Absent));
      ((Absent *) origin)->reason = failure;
    }
  else if (failure != NULL)
    g_propagate_error (error, failure);
  return origin;
}

void
vc_pin_free (VcPin *pin)
{
  vc_tree_unref (pin->tree);
  g_free (pin->folder);
  g_clear_pointer (&pin->repo, vc_git_unref);
  g_free (pin);
}

gboolean
vc_pin_has_upstream (const VcPin *pin)
{
  return pin->scope.upstream_git != NULL
         || g_hash_table_contains (pin->scope.context->upstreams, pin->scope.name);
}

VcGitRepo *
vc_pin_repo (VcPin *pin, GError **error)
{
  if (pin->repo == NULL)
    pin->repo = vc_upstream_open (&pin->scope, error);
  return pin->repo;
}

/* The one tag among @tags that has @version; else NULL. */
static const char *
tag_of_version (char *const *tags, const char *version)
{
  const char *found = NULL;
  for (; *tags != NULL; tags++)
    if (g_strcmp0 (vc_forge_version (*tags), version) == 0)
      {
        if (found != NULL)
          return NULL;
        found = *tags;
      }
  return found;
}

gboolean
vc_pin_commit (VcPin *pin, VcCommitId *commit, GError **error)
{
  if (vc_pin_repo (pin, error) == NULL)
    return FALSE;
  if (pin->scope.upstream_ref != NULL)
    return vc_git_resolve (pin->repo, pin->scope.upstream_ref, commit, error);
  const char *version = pin->source != NULL ? pin->source->version : NULL;
  g_auto (GStrv) tags = version != NULL ? vc_git_tags (pin->repo, error) : g_new0 (char *, 1);
  if (tags == NULL)
    return FALSE;
  const char *tag = tag_of_version (tags, version);
  if (tag == NULL)
    {
      vc_error_set (error, VC_ERROR_INVALID, "it is not known which commit of %s the pin of %s is",
                    vc_git_name (pin->repo), pin->scope.name);
      vc_error_hint (error, "name it in the recipe, as in `upstream: {git: URL, ref: TAG}`");
      return FALSE;
    }
  g_autofree char *ref = g_strconcat (VC_TAG_PREFIX, tag, NULL);
  return vc_git_resolve (pin->repo, ref, commit, error);
}

GPtrArray *
vc_pin_releases (VcPin *pin, GError **error)
{
  g_auto (GStrv) tags = vc_pin_repo (pin, error) != NULL ? vc_git_tags (pin->repo, error) : NULL;
  if (tags == NULL)
    return NULL;
  const char *ref = pin->source != NULL ? pin->source->ref : NULL;
  GPtrArray *releases = vc_releases (tags, ref != NULL ? ref : pin->scope.upstream_ref);
  for (guint i = 0; i < releases->len; i++)
    releases->pdata[i] = g_strdup (releases->pdata[i]);
  g_ptr_array_set_free_func (releases, g_free);
  return releases;
}

static VcTarget *
target_new (VcPin *pin, VcTargetKind kind, const char *label, const char *ref, VcTree *tree)
{
  if (tree == NULL)
    return NULL;
  VcTarget *target = g_new0 (VcTarget, 1);
  *target = (VcTarget){ pin, kind, vc_url_redact (label), .ref = g_strdup (ref), .tree = tree };
  return target;
}

VcTarget *
vc_target_of_pin (VcPin *pin, const VcPin *other, const char *label)
{
  return target_new (pin, VC_TARGET_PIN, label,
                     vc_pin_has_upstream (pin) ? other->scope.upstream_ref : NULL,
                     vc_tree_ref (other->tree));
}

/* A single file is at the longest end of its URL that the repository has. */
static VcTree *
narrow_to_file (VcTree *tree, const char *url, GError **error)
{
  for (const char *path = url; (path = strchr (path, '/')) != NULL;)
    {
      g_autofree char *clean = vc_path_clean (++path, NULL);
      g_autoptr (VcFile) file = NULL;
      if (clean != NULL && *clean != '\0' && !vc_tree_read (tree, clean, &file, error))
        return NULL;
      g_autofree char *folder = file != NULL ? vc_path_parent (clean) : NULL;
      if (folder != NULL)
        return vc_narrow_tree_new (tree, folder, NULL, NULL);
    }
  return vc_tree_ref (tree);
}

VcTarget *
vc_target_at (VcPin *pin, const VcCommitId *commit, const char *label, GError **error)
{
  static const VcSource plain = { 0 };
  const VcSource *source = pin->source != NULL ? pin->source : &plain;
  gboolean submodules = pin->source != NULL ? source->submodules : pin->declaration->submodules;
  g_autoptr (VcTree) whole = vc_git_tree_new_sparse (pin->repo, commit, submodules, error);
  if (whole == NULL)
    return NULL;
  VcTarget *target
      = target_new (pin, VC_TARGET_REF, label != NULL ? label : commit->text, commit->text,
                    source->kind == VC_SOURCE_FILE
                        ? narrow_to_file (whole, source->urls[0], error)
                        : vc_narrow_tree_new (whole, *pin->folder != '\0' ? pin->folder : NULL,
                                              source->include, source->exclude));
  if (target != NULL)
    target->is_commit = TRUE;
  return target;
}

VcTarget *
vc_target_open_ref (VcPin *pin, const char *ref, GError **error)
{
  g_autoptr (GPtrArray) releases = NULL;
  if (vc_pin_repo (pin, error) == NULL)
    {
      g_prefix_error (error, "there is no folder or archive %s, and ", ref);
      return NULL;
    }
  if (strcmp (ref, "latest") == 0)
    {
      if ((releases = vc_pin_releases (pin, error)) == NULL)
        return NULL;
      if (releases->len == 0)
        {
          vc_error_set (error, VC_ERROR_INVALID, "%s has no release tags", vc_git_name (pin->repo));
          vc_error_hint (error, "name a branch or a commit, or HEAD");
          return NULL;
        }
      ref = releases->pdata[releases->len - 1];
    }
  VcCommitId commit;
  const char *label = g_str_has_prefix (ref, VC_TAG_PREFIX) ? ref + strlen (VC_TAG_PREFIX) : ref;
  return vc_git_resolve (pin->repo, ref, &commit, error) ? vc_target_at (pin, &commit, label, error)
                                                         : NULL;
}

VcTree *
vc_pin_open_path (const VcPin *pin, const char *path, GError **error)
{
  if (pin->source != NULL)
    return vc_origin_open_path (pin->scope.context, pin->source, path, error);
  g_autofree char *prefix = vc_path_join ("top", pin->folder);
  VcSource like = { .kind = VC_SOURCE_ARCHIVE, .strip_prefix = prefix };
  return vc_origin_open_path (pin->scope.context, &like, path, error);
}

static VcTarget *
open_location (VcPin *pin, const char *text, GError **error)
{
  g_autofree char *local = vc_url_local_path (text);
  g_autofree char *location
      = local != NULL ? g_canonicalize_filename (local, NULL) : g_strdup (text);
  g_autoptr (VcDownload) download = NULL;
  if (local == NULL)
    {
      download = vc_download_new (pin->scope.name, (char *[]){ location, NULL }, NULL);
      if (!vc_fetch_all (pin->scope.context->fetcher, &download, 1, VC_FETCH_DEFAULT, error))
        return NULL;
    }
  const char *path = local != NULL ? location : download->path;
  g_autoptr (VcForgeUrl) forge = vc_pin_has_upstream (pin) ? vc_forge_parse (text) : NULL;
  VcTarget *target = target_new (
      pin, g_file_test (path, G_FILE_TEST_IS_DIR) ? VC_TARGET_FOLDER : VC_TARGET_ARCHIVE, text,
      forge != NULL ? forge->ref : NULL, vc_pin_open_path (pin, path, error));
  if (target != NULL)
    target->location = g_steal_pointer (&location);
  return target;
}

gboolean
vc_target_is_location (const char *text)
{
  return *text == '/' || *text == '.' || vc_url_has_scheme (text)
         || (strcmp (text, "latest") != 0 && g_file_test (text, G_FILE_TEST_EXISTS));
}

VcTarget *
vc_target_open (VcPin *pin, const char *text, GError **error)
{
  if (*text == '\0')
    {
      vc_error_set (error, VC_ERROR_INVALID, "the target for %s is empty", pin->scope.name);
      vc_error_hint (error, "give a ref, an archive or a folder");
      return NULL;
    }
  if (!vc_target_is_location (text))
    return vc_target_open_ref (pin, text, error);
  if (vc_pin_has_upstream (pin) && strchr (text, '/') == NULL && *text != '.'
      && g_file_test (text, G_FILE_TEST_IS_DIR))
    vc_say (pin->scope.context->progress, VC_SAY_NOTICE,
            "%s is taken as a folder; for a ref of that name, write refs/tags/%s or refs/heads/%s",
            text, text, text);
  return open_location (pin, text, error);
}

void
vc_target_free (VcTarget *target)
{
  g_free (target->label);
  g_free (target->location);
  g_free (target->ref);
  vc_tree_unref (target->tree);
  g_free (target);
}

gboolean
vc_target_commit (const VcTarget *target, VcCommitId *commit, GError **error)
{
  return vc_pin_repo (target->pin, error) != NULL
         && vc_git_resolve (target->pin->repo, target->ref, commit, error);
}

const char *
vc_target_split (const char *text, char **name)
{
  gsize length = strcspn (text, "=/:");
  gboolean named = length > 0 && text[length] == '=';
  *name = named ? g_strndup (text, length) : NULL;
  return named ? text + length + 1 : text;
}
