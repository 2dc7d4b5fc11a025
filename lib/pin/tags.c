#include "pin/tags.h"

#include "base/url.h"
#include "net/forge.h"
#include "pin/file-name.h"

#include <string.h>

enum
{
  DAY_SECONDS = 24 * 3600,
  /* An old version may get fixes after a new one is out, but not for longer than this. */
  OVERLAP_SECONDS = 365 * DAY_SECONDS,
};

const char *
vc_pin_ref_name (const VcPin *pin)
{
  /* A recipe's own `upstream: {ref}` says more than the `ref` of a fork. */
  gboolean is_named = pin->upstream_ref != NULL && g_strcmp0 (pin->upstream_ref, pin->commit) != 0;
  const char *ref = is_named || pin->ref == NULL ? pin->upstream_ref : pin->ref;
  return ref != NULL && g_str_has_prefix (ref, VC_TAG_PREFIX) ? ref + strlen (VC_TAG_PREFIX) : ref;
}

/* Takes over @name, which may be NULL. */
static void
add_owner (GPtrArray *owners, char *name)
{
  if (name != NULL && g_str_has_suffix (name, ".git"))
    name[strlen (name) - strlen (".git")] = '\0';
  if (name != NULL)
    g_ptr_array_add (owners, vc_tag_owner (name));
  g_free (name);
}

/* The names of the pin's repository. Its own name and its file's may be those of one package among
 * several there, so they count only for a pin that has no tag to go by. */
static GStrv
owners_of (const VcPin *pin)
{
  GPtrArray *owners = g_ptr_array_new ();
  g_autoptr (VcForgeUrl) forge = vc_forge_parse_any (pin->urls);
  const char *const places[] = { pin->upstream_git, pin->git, forge != NULL ? forge->git : NULL };
  for (gsize i = 0; i < G_N_ELEMENTS (places); i++)
    add_owner (owners, places[i] != NULL ? g_path_get_basename (places[i]) : NULL);
  const char *ref = vc_pin_ref_name (pin);
  if (ref == NULL || vc_forge_version (ref) == NULL)
    {
      g_autofree char *file = vc_url_file_name (pin->urls != NULL && *pin->urls ? *pin->urls : "");
      add_owner (owners, vc_file_name_project (file));
      add_owner (owners, g_strdup (pin->name));
    }
  g_ptr_array_add (owners, NULL);
  return (GStrv) g_ptr_array_free (owners, FALSE);
}

/* Has the tag @own, or one that is spelled like it, a version above that of @tag? */
static gboolean
goes_past (char *const *names, const VcTag *own, const VcTag *tag)
{
  for (; *names != NULL; names++)
    {
      g_autoptr (VcTag) other = vc_tag_new (*names);
      if (other != NULL && vc_tag_is_spelled_like (other, own) && vc_tag_compare (other, tag) > 0)
        return TRUE;
    }
  return FALSE;
}

/* How likely @tag is to be of the same thing as the pin's tag @own, which may be NULL. It is 0 for
 * the tag of another package. */
static guint
kinship (const VcTag *tag, const VcTag *own, char *const *names, char *const *owners)
{
  if (own == NULL)
    return 1U + vc_tag_is_projects (tag, owners)
           + (*tag->owner && vc_tag_is_projects (tag, owners));
  if (strcmp (tag->prefix, own->prefix) == 0)
    return 4;
  if (strcmp (tag->owner, own->owner) == 0)
    return 3;
  if (vc_tag_is_projects (tag, owners) && vc_tag_is_projects (own, owners))
    return 2;
  return *tag->owner == '\0' && !goes_past (names, own, tag);
}

const char *
vc_pin_tag_of_version (const VcPin *pin, char *const *names, const char *version)
{
  const char *ref = vc_pin_ref_name (pin);
  g_autoptr (VcTag) own = ref != NULL ? vc_tag_new (ref) : NULL;
  g_auto (GStrv) owners = owners_of (pin);
  g_autoptr (GPtrArray) found = vc_tags_of_version (names, version);
  const char *best = NULL;
  guint most = 0;
  for (guint i = 0; i < found->len; i++)
    {
      g_autoptr (VcTag) tag = vc_tag_new (found->pdata[i]);
      guint score = 2 * kinship (tag, own, names, owners);
      score += score > 0 && tag->version.count == vc_version_read (version).count;
      if (score >= most)
        best = score > most ? tag->name : NULL;
      most = MAX (most, score);
    }
  return best;
}

gboolean
vc_pin_tag_commit (VcPin *pin, const char *name, VcCommitId *commit, GError **error)
{
  g_autofree char *ref = g_strconcat (VC_TAG_PREFIX, name, NULL);
  return vc_git_resolve (pin->repo, ref, commit, error);
}

VcTagOrder
vc_pin_order (VcPin *pin, const VcCommitId *commit, const VcCommitId *other)
{
  if (g_str_equal (commit->text, other->text))
    return VC_TAG_SAME;
  g_autoptr (VcCommit) ours = vc_git_commit (pin->repo, commit, NULL);
  g_autoptr (VcCommit) theirs = vc_git_commit (pin->repo, other, NULL);
  if (ours == NULL || theirs == NULL)
    return VC_TAG_NOT_KNOWN;
  gint64 lead = ours->time - theirs->time;
  if (lead > DAY_SECONDS || lead < -OVERLAP_SECONDS)
    return lead > 0 ? VC_TAG_LATER : VC_TAG_EARLIER;

  gboolean is_earlier, is_later;
  if (!vc_git_is_ancestor (pin->repo, commit, other, &is_earlier, NULL)
      || !vc_git_is_ancestor (pin->repo, other, commit, &is_later, NULL))
    return VC_TAG_NOT_KNOWN;
  if (is_earlier)
    return VC_TAG_EARLIER;
  return is_later ? VC_TAG_LATER : VC_TAG_BESIDE;
}

static VcTagOrder
order_tags (const char *tag, const char *other, gpointer pin)
{
  VcCommitId ours, theirs;
  if (!vc_pin_tag_commit (pin, tag, &ours, NULL) || !vc_pin_tag_commit (pin, other, &theirs, NULL))
    return VC_TAG_NOT_KNOWN;
  return vc_pin_order (pin, &ours, &theirs);
}

VcReleaseLine
vc_pin_release_line (VcPin *pin, char *const *names, const char *tag)
{
  g_auto (GStrv) owners = owners_of (pin);
  return vc_release_line (&(VcTagList){ names, owners, order_tags, pin }, tag);
}
