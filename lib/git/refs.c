/* Names of commits. What a server said is kept in the cache, but used only when offline. */
#include "git/refs.h"

#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "git/mirror-recorded.h"
#include "git/object.h"
#include "git/repo.h"

#include <string.h>

#define TAGS "refs/tags/"
#define RECORDS "git-refs"

enum
{
  SHORTEST_ID = 4,
  LONGEST_NAME = 1000,
};

static VcGitTarget *
new_target (VcCommitId commit, const char *ref)
{
  VcGitTarget *target = g_malloc (sizeof *target + strlen (ref) + 1);
  target->commit = commit;
  memcpy (target->ref, ref, strlen (ref) + 1);
  return target;
}

static void
put_record (VcGitRepo *repo, const char *what, const char *text)
{
  VcDigest key = vc_git_key (repo, what);
  g_autoptr (GBytes) record = g_bytes_new_static (text, strlen (text));
  vc_cache_put_record (repo->settings->cache, RECORDS, &key, record);
}

static char *
get_record (VcGitRepo *repo, const char *what)
{
  VcDigest key = vc_git_key (repo, what);
  g_autoptr (GBytes) record = vc_cache_get_record (repo->settings->cache, RECORDS, &key);
  gsize size;
  const char *text = record != NULL ? vc_text_of (record, &size) : NULL;
  return text != NULL ? g_strndup (text, size) : NULL;
}

static VcGitTarget *
fail_unknown (VcGitRepo *repo, const char *revision, GError **error)
{
  vc_error_set (error, VC_ERROR_INVALID, "%s has no tag, branch or commit called \"%s\"",
                repo->name, revision);
  g_auto (GStrv) tags = error != NULL ? vc_git_tags (repo, NULL) : NULL;
  const char *nearest
      = tags != NULL ? vc_text_nearest (revision, (const char *const *) tags) : NULL;
  if (nearest != NULL)
    vc_error_hint (error, "did you mean \"%s\"?", nearest);
  return NULL;
}

static VcGitTarget *
find_local (VcGitRepo *repo, const char *revision, GError **error)
{
  git_repository *local = vc_git_local (repo, error);
  if (local == NULL)
    return NULL;
  /* A clone has most branches only as origin's. */
  g_autofree char *tracking = g_strconcat ("origin/", revision, NULL);
  g_autoptr (git_object) object = NULL;
  g_autoptr (git_object) commit = NULL;
  g_autoptr (git_reference) ref = NULL;
  if ((git_revparse_ext (&object, &ref, local, revision) != 0
       && git_revparse_ext (&object, &ref, local, tracking) != 0
       && (!g_str_has_prefix (revision, "origin/")
           || git_revparse_ext (&object, &ref, local, revision + strlen ("origin/")) != 0))
      || git_object_peel (&commit, object, GIT_OBJECT_COMMIT) != 0)
    return fail_unknown (repo, revision, error);

  const char *name = ref != NULL ? git_reference_name (ref) : "";
  const char *branch = vc_path_below (name, "refs/remotes/origin");
  g_autofree char *as_head = branch != NULL ? g_strconcat ("refs/heads/", branch, NULL) : NULL;
  return new_target (vc_oid_text (git_object_id (commit)), as_head != NULL ? as_head : name);
}

/* No server looks up a short id, so it takes all history. */
static VcGitTarget *
find_short_id (VcGitRepo *repo, const char *digits, const char *revision, GError **error)
{
  gsize length = strlen (digits);
  if (length < SHORTEST_ID || length > GIT_OID_HEXSZ || !vc_text_is_hex (digits, length))
    return fail_unknown (repo, revision, error);
  git_oid id;
  g_array_unref (vc_git_cache_tips (repo->cache));
  /* A very short one may fit another object in a part of the history. */
  if ((length < VC_GIT_USUAL_ID || !vc_git_store_complete (repo->store, digits, &id))
      && !vc_git_fetch_all_history (repo, error))
    return NULL;
  const VcGitNode *node = NULL;
  if (vc_git_store_complete (repo->store, digits, &id))
    node = vc_git_tagged_node (repo, &id, NULL);
  return node != NULL ? new_target (vc_oid_text (&node->id), "")
                      : fail_unknown (repo, revision, error);
}

/* A branch as a clone has it, such as origin/main, by its name on the server; else NULL. */
static char *
name_on_server (const char *revision)
{
  static const char *const starts[] = { "refs/remotes/origin", "remotes/origin", "origin" };
  for (gsize i = 0; i < G_N_ELEMENTS (starts); i++)
    {
      const char *branch = vc_path_below (revision, starts[i]);
      if (strcmp (revision, starts[i]) == 0 || g_strcmp0 (branch, "HEAD") == 0)
        return g_strdup ("HEAD");
      if (branch != NULL)
        return g_strconcat ("refs/heads/", branch, NULL);
    }
  return NULL;
}

/* The full name of the tag that @revision means if there is such a tag; else NULL. Only HEAD and
 * refs/NAME would come before it, and servers take no ref of the form refs/WORD. */
static char *
name_as_tag (const char *revision)
{
  if (revision == NULL || g_str_has_prefix (revision, TAGS))
    return g_strdup (revision);
  gboolean is_head = strcmp (revision, "HEAD") == 0 || strcmp (revision, "@") == 0;
  return is_head || strchr (revision, '/') != NULL ? NULL : g_strconcat (TAGS, revision, NULL);
}

void
vc_git_set_base (VcGitRepo *repo, const char *revision)
{
  VC_GIT_LOCKED (repo);
  g_free (repo->base);
  /* It goes into requests, so only what may be the name of a ref is kept. */
  gboolean is_name
      = revision != NULL && strlen (revision) <= LONGEST_NAME && strchr (revision, '\n') == NULL;
  repo->base = is_name ? g_strdup (revision) : NULL;
}

gboolean
vc_git_find_base (VcGitRepo *repo, VcCommitId *commit)
{
  VC_GIT_LOCKED (repo);
  if (repo->base == NULL || repo->remote == NULL)
    return FALSE;
  g_autofree char *tag = name_as_tag (repo->base);
  const VcGitRef *ref = tag != NULL ? vc_git_remote_ref (repo->remote, tag) : NULL;
  if (vc_commit_id_parse (repo->base, commit))
    return TRUE;
  if (ref != NULL)
    *commit = ref->commit;
  return ref != NULL;
}

GPtrArray *
vc_git_ref_meanings (const char *revision)
{
  GPtrArray *names = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  g_ptr_array_add (names, g_strdup (strcmp (revision, "@") == 0 ? "HEAD" : revision));
  g_ptr_array_add (names, g_strconcat ("refs/", revision, NULL));
  g_ptr_array_add (names, g_strconcat (TAGS, revision, NULL));
  g_ptr_array_add (names, g_strconcat ("refs/heads/", revision, NULL));
  char *branch = name_on_server (revision);
  if (branch != NULL)
    g_ptr_array_add (names, branch);
  return names;
}

static VcGitTarget *
find_name (VcGitRepo *repo, const char *revision, GError **error)
{
  g_autofree char *tag = name_as_tag (revision);
  const VcGitRef *shown = tag != NULL ? vc_git_remote_ref (repo->remote, tag) : NULL;
  if (shown != NULL)
    return new_target (shown->commit, tag);

  g_autoptr (GPtrArray) names = vc_git_ref_meanings (revision);
  guint meanings = names->len;
  char *base = name_as_tag (repo->base);
  if (base != NULL)
    g_ptr_array_add (names, base);
  if (vc_git_remote_offer (repo->remote, (const char *const *) names->pdata, error) == NULL)
    return NULL;
  for (guint i = 0; i < meanings; i++)
    {
      const VcGitRef *ref = vc_git_remote_ref (repo->remote, names->pdata[i]);
      if (ref != NULL)
        return new_target (ref->commit, names->pdata[i]);
    }
  /* `git describe` ends its names with the start of an id. */
  const char *described = g_strrstr (revision, "-g");
  return find_short_id (repo, described != NULL ? described + 2 : revision, revision, error);
}

/* Follows one of "^{commit}", "^2" and "~3" at *@steps, and moves past it. Sets *@node to NULL if
 * it leads nowhere. */
static gboolean
take_step (VcGitRepo *repo, const char **steps, const VcGitNode **node, GError **error)
{
  const char *step = *steps;
  char *end = (char *) step + 1;
  guint64 count = g_ascii_isdigit (*end) ? g_ascii_strtoull (end, &end, 10) : 1;
  if (g_str_has_prefix (step, "^{}") || g_str_has_prefix (step, "^{commit}"))
    {
      end = strchr (step, '}') + 1;
      count = 0;
    }
  *steps = end;
  guint64 parent = *step == '^' ? count : 1;
  for (guint64 i = *step == '^' ? MIN (count, 1) : count; i > 0 && *node != NULL; i--)
    if (parent > (*node)->parent_count || strchr ("^~", *step) == NULL)
      *node = NULL;
    else if ((*node = vc_git_node (repo, &(*node)->parents[parent - 1], error)) == NULL)
      return FALSE;
  return TRUE;
}

static VcGitTarget *
find_remote (VcGitRepo *repo, const char *revision, GError **error)
{
  const char *steps = revision + strcspn (revision, "^~");
  g_autofree char *name = g_strndup (revision, (gsize) (steps - revision));
  VcCommitId id;
  g_autofree VcGitTarget *start
      = vc_commit_id_parse (name, &id) ? new_target (id, "") : find_name (repo, name, error);
  if (start == NULL || *steps == '\0')
    return g_steal_pointer (&start);
  gboolean only_peels = g_regex_match_simple ("^(\\^(0|{}|{commit}))+$", steps, G_REGEX_RAW, 0);
  const VcGitNode *node
      = vc_git_fetch_node (repo, &start->commit, only_peels ? VC_GIT_NAMES : VC_GIT_HISTORY, error);
  if (node == NULL)
    return NULL;
  while (*steps != '\0' && node != NULL)
    if (!take_step (repo, &steps, &node, error))
      return NULL;
  return node != NULL ? new_target (vc_oid_text (&node->id), only_peels ? start->ref : "")
                      : fail_unknown (repo, revision, error);
}

static VcGitTarget *
find_at_origin (VcGitRepo *repo, const char *revision, GError **error)
{
  if (repo->remote == NULL)
    return find_local (repo, revision, error);
  g_autofree char *what = g_strdup_printf ("the ref \"%s\"", revision);
  g_autofree char *earlier = get_record (repo, what);
  g_auto (GStrv) words = g_strsplit (earlier != NULL ? earlier : "", " ", 2);
  VcCommitId commit;
  /* A short id goes through no ref, and so cannot have moved. */
  if (g_strv_length (words) == 2 && vc_commit_id_parse (words[0], &commit)
      && (vc_git_is_offline (repo) || (*words[1] == '\0' && strpbrk (revision, "^~") == NULL)))
    return new_target (commit, words[1]);
  if (vc_git_is_offline (repo))
    {
      vc_git_fail_offline (repo, what, error);
      return NULL;
    }
  VcGitTarget *target = find_remote (repo, revision, error);
  if (target != NULL)
    {
      g_autofree char *record = g_strconcat (target->commit.text, " ", target->ref, NULL);
      put_record (repo, what, record);
    }
  return target;
}

static VcGitTarget *
find_in_mirror (const VcGitMirrorIndex *index, const char *location, const char *revision)
{
  const VcGitMirrorEntry *entry = vc_git_mirror_index_resolve (index, location, revision);
  if (entry != NULL)
    return new_target (entry->commit, entry->ref);
  VcCommitId commit;
  const char *ref = vc_git_recorded_resolve (index, location, revision, &commit);
  if (ref != NULL)
    return new_target (commit, ref);
  /* A build file may name a branch as a clone has it, and its pin is read without that prefix. */
  g_autofree char *tracking = g_strconcat ("origin/", revision, NULL);
  entry = vc_git_mirror_index_resolve (index, location, tracking);
  return entry != NULL ? new_target (entry->commit, entry->ref) : NULL;
}

/* With @twins, a location also counts if it gave a commit that this repository has: a mirror that
 * was filled under --upstream knows the repository by another name. */
static VcGitTarget *
find_in_mirrors (VcGitRepo *repo, const char *revision, gboolean twins)
{
  for (char *const *name = repo->settings->mirrors; name != NULL && *name != NULL; name++)
    {
      const VcGitMirrorIndex *index = vc_git_mirror_index_of (repo->fetcher, *name);
      VcGitTarget *target = find_in_mirror (index, repo->location, revision);
      g_autoptr (GHashTable) tried = g_hash_table_new (g_str_hash, g_str_equal);
      for (guint i = 0; target == NULL && twins && i < index->list->len; i++)
        {
          const VcGitMirrorEntry *other = index->list->pdata[i];
          git_oid id = vc_oid_of (&other->commit);
          if (vc_git_store_has (repo->store, &id) && g_hash_table_add (tried, other->location))
            target = find_in_mirror (index, other->location, revision);
        }
      if (target != NULL)
        return target;
    }
  return NULL;
}

/* Branches move, so a mirror's word on one counts only where the origin cannot be asked. */
static VcGitTarget *
find (VcGitRepo *repo, const char *revision, GError **error)
{
  VcCommitId commit;
  if (vc_commit_id_parse (revision, &commit))
    return new_target (commit, "");
  if (*revision == '\0' || strlen (revision) > LONGEST_NAME || strchr (revision, '\n') != NULL)
    return vc_fail_null (error, VC_ERROR_INVALID, "\"%.80s\" cannot be the name of a commit",
                         revision);

  g_autofree VcGitTarget *mirrored = find_in_mirrors (repo, revision, FALSE);
  if (mirrored != NULL && repo->remote != NULL
      && (vc_git_is_offline (repo) || *mirrored->ref == '\0'
          || g_str_has_prefix (mirrored->ref, TAGS)))
    return g_steal_pointer (&mirrored);
  g_autoptr (GError) fault = NULL;
  VcGitTarget *target = find_at_origin (repo, revision, &fault);
  if (target != NULL)
    return target;
  if (mirrored == NULL && fault->code == VC_ERROR_MISSING)
    mirrored = find_in_mirrors (repo, revision, TRUE);
  if (mirrored == NULL)
    g_propagate_error (error, g_steal_pointer (&fault));
  return g_steal_pointer (&mirrored);
}

const VcGitTarget *
vc_git_target (VcGitRepo *repo, const char *revision, GError **error)
{
  VC_GIT_LOCKED (repo);
  VcGitTarget *target = g_hash_table_lookup (repo->resolved, revision);
  if (target == NULL && (target = find (repo, revision, error)) != NULL)
    g_hash_table_insert (repo->resolved, g_strdup (revision), target);
  return target;
}

gboolean
vc_git_resolve (VcGitRepo *repo, const char *revision, VcCommitId *commit, GError **error)
{
  if (!vc_text_is_hex (revision, GIT_OID_HEXSZ))
    vc_git_tell_watcher (repo, revision, VC_GIT_NAMES);
  const VcGitTarget *target = vc_git_target (repo, revision, error);
  if (target != NULL)
    *commit = target->commit;
  return target != NULL;
}

gboolean
vc_git_glance (VcGitRepo *repo, const char *revision, VcCommitId *commit)
{
  VC_GIT_LOCKED (repo);
  repo->hushed = repo->remote != NULL && !vc_git_remote_is_known (repo->remote);
  g_autofree VcGitTarget *target = find (repo, revision, NULL);
  if (target != NULL)
    *commit = target->commit;
  gboolean found = target != NULL && vc_git_fetch (repo, commit, VC_GIT_NAMES, NULL);
  repo->hushed = FALSE;
  return found;
}

static GStrv
list_local_tags (VcGitRepo *repo, GError **error)
{
  git_repository *local = vc_git_local (repo, error);
  g_auto (git_strarray) tags = { 0 };
  if (local == NULL
      || (git_tag_list (&tags, local) != 0
          && !vc_libgit2_fail (error, "cannot list the tags of %s", repo->name)))
    return NULL;
  GStrv names = g_new0 (char *, tags.count + 1);
  for (gsize i = 0; i < tags.count; i++)
    names[i] = g_strdup (tags.strings[i]);
  return names;
}

static GStrv
list_remote_tags (VcGitRepo *repo, GError **error)
{
  static const char what[] = "the list of tags";
  if (repo->settings->offline)
    {
      g_autofree char *record = get_record (repo, what);
      return record != NULL || vc_git_fail_offline (repo, what, error)
                 ? g_strsplit (record, "\n", -1)
                 : NULL;
    }
  const VcGitOffer *offer = vc_git_remote_offer (
      repo->remote, (const char *const[]){ repo->has_tags ? NULL : TAGS, NULL }, error);
  if (offer == NULL)
    return NULL;
  repo->has_tags = TRUE;
  GPtrArray *names = vc_git_offer_names (offer, (const char *const[]){ TAGS, NULL });
  for (guint i = 0; i < names->len; i++)
    names->pdata[i] = g_strdup ((char *) names->pdata[i] + strlen (TAGS));
  g_ptr_array_add (names, NULL);
  g_autofree char *record = g_strjoinv ("\n", (char **) names->pdata);
  put_record (repo, what, record);
  return (GStrv) g_ptr_array_free (names, FALSE);
}

GStrv
vc_git_tags (VcGitRepo *repo, GError **error)
{
  VC_GIT_LOCKED (repo);
  return repo->remote != NULL ? list_remote_tags (repo, error) : list_local_tags (repo, error);
}

void
vc_git_notice_moved_tag (VcGitRepo *repo, const char *ref, const VcCommitId *commit,
                         gboolean insist)
{
  VC_GIT_LOCKED (repo);
  if (repo->remote != NULL
      && (repo->settings->offline || (!insist && !vc_git_remote_is_known (repo->remote))))
    return;
  g_autofree char *tag = g_strconcat (g_str_has_prefix (ref, TAGS) ? "" : TAGS, ref, NULL);
  g_autofree VcGitTarget *now = find_at_origin (repo, tag, NULL);
  if (now != NULL && strcmp (now->commit.text, commit->text) != 0)
    vc_say (repo->settings->progress, VC_SAY_NOTICE,
            "%s: the tag %s has moved to %s; the pinned commit %s is used", repo->name, ref,
            now->commit.text, commit->text);
}
