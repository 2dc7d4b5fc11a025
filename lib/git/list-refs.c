/* All the refs of an origin, as a server shows them. */
#include "base/error.h"
#include "base/path.h"
#include "git/repo.h"

#include <string.h>

static void
add_local_ref (git_repository *local, const char *name, const char *shown, VcGitOffer *offer)
{
  g_autoptr (git_object) object = NULL;
  g_autoptr (git_object) commit = NULL;
  if (!g_hash_table_contains (offer->refs, shown) && git_revparse_single (&object, local, name) == 0
      && git_object_peel (&commit, object, GIT_OBJECT_COMMIT) == 0)
    vc_git_offer_add (
        offer, shown,
        (VcGitRef){ vc_oid_text (git_object_id (object)), vc_oid_text (git_object_id (commit)) });
}

/* A clone stands in for its origin, so the branches that it only has as origin's count too. */
static gboolean
list_local (VcGitRepo *repo, VcGitOffer *offer, GError **error)
{
  git_repository *local = vc_git_local (repo, error);
  g_auto (git_strarray) names = { 0 };
  if (local == NULL
      || (git_reference_list (&names, local) != 0
          && !vc_libgit2_fail (error, "cannot list the refs of %s", repo->name)))
    return FALSE;
  for (gsize i = 0; i < names.count; i++)
    if (!g_str_has_prefix (names.strings[i], "refs/remotes/"))
      add_local_ref (local, names.strings[i], names.strings[i], offer);
  for (gsize i = 0; i < names.count; i++)
    {
      const char *branch = vc_path_below (names.strings[i], "refs/remotes/origin");
      g_autofree char *shown = g_strconcat ("refs/heads/", branch, NULL);
      if (branch != NULL && strcmp (branch, "HEAD") != 0)
        add_local_ref (local, names.strings[i], shown, offer);
    }
  add_local_ref (local, "HEAD", "HEAD", offer);
  g_autoptr (git_reference) head = NULL;
  if (git_repository_head (&head, local) == 0 && strcmp (git_reference_name (head), "HEAD") != 0)
    offer->head = g_strdup (git_reference_name (head));
  return TRUE;
}

gboolean
vc_git_list_refs (VcGitRepo *repo, const char *const *prefixes, VcGitOffer *offer, GError **error)
{
  VC_GIT_LOCKED (repo);
  g_auto (VcGitOffer) own = vc_git_offer_new ();
  const VcGitOffer *all = &own;
  if (repo->remote != NULL && vc_git_is_offline (repo))
    return vc_git_fail_offline (repo, "the list of refs", error);
  if (repo->remote != NULL)
    all = vc_git_remote_offer (repo->remote, prefixes != NULL && *prefixes ? prefixes : NULL,
                               error);
  if (all == NULL || (repo->remote == NULL && !list_local (repo, &own, error)))
    return FALSE;
  g_autoptr (GPtrArray) names = vc_git_offer_names (all, prefixes);
  for (guint i = 0; i < names->len; i++)
    vc_git_offer_add (offer, names->pdata[i],
                      *(const VcGitRef *) g_hash_table_lookup (all->refs, names->pdata[i]));
  if (offer->head == NULL)
    offer->head = g_strdup (all->head);
  return TRUE;
}
