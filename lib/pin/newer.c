#include "pin/newer.h"

#include "base/error.h"
#include "base/text.h"
#include "base/url.h"
#include "net/forge.h"
#include "pin/file-name.h"
#include "pin/tags.h"

#include <string.h>

enum
{
  /* The search for releases that contain a commit ends after this many that are older than it. */
  MOST_OLDER_RELEASES = 5,
};

static gboolean
looks_like_commit (const char *ref)
{
  return g_regex_match_simple ("^[0-9a-fA-F]{7,40}$", ref, G_REGEX_RAW, 0);
}

const char *
vc_pin_version (const VcPin *pin)
{
  const char *ref = vc_pin_ref_name (pin);
  const char *version = ref != NULL ? vc_forge_version (ref) : NULL;
  if (version == NULL && pin->version != NULL)
    version = vc_forge_version (pin->version);
  const char *url = pin->urls != NULL && *pin->urls != NULL ? *pin->urls : "";
  g_autofree char *file = vc_url_file_name (url);
  g_autofree char *in_url = NULL;
  if (version == NULL && (ref == NULL || !looks_like_commit (ref)))
    version = in_url = vc_file_name_version (file);
  if (version == NULL && ref == NULL)
    version = in_url = vc_version_of_folder (url);
  g_autofree char *dotted = version != NULL ? vc_version_dotted (version) : NULL;
  return vc_text_intern (dotted);
}

static gboolean
is_among (char *const *tags, const char *name)
{
  return name != NULL && g_strv_contains ((const char *const *) tags, name);
}

/* The pin's ref, or NULL. Some projects upload every release under one fixed tag; such a tag does
 * not count. */
static const char *
ref_of (const VcPin *pin)
{
  g_autoptr (VcForgeUrl) forge = vc_forge_parse_any (pin->urls);
  const char *ref = vc_pin_ref_name (pin);
  return forge != NULL && vc_forge_is_shelf (forge) && g_strcmp0 (ref, forge->ref) == 0 ? NULL
                                                                                        : ref;
}

/* The tag that @pin is: the one that it names, or with no name, the one of its version. */
static const char *
tag_of (const VcPin *pin, char *const *tags)
{
  const char *ref = ref_of (pin), *version = vc_pin_version (pin);
  if (ref == NULL)
    return version != NULL ? vc_pin_tag_of_version (pin, tags, version) : NULL;
  return is_among (tags, ref) && vc_forge_version (ref) != NULL ? ref : NULL;
}

static char *
say_doubt (const char *tag)
{
  return g_strdup_printf ("upstream's tag %s is named in another way, and may be newer", tag);
}

/* Each function below adds to @newer, or fills in @standing, or finds the pin up to date. */
static void
follow_tag (VcPin *pin, char *const *tags, const char *tag, GPtrArray *newer, VcStanding *standing)
{
  g_auto (VcReleaseLine) line = vc_pin_release_line (pin, tags, tag);
  for (guint i = line.first_newer; i < line.releases->len; i++)
    g_ptr_array_add (newer, g_strdup (line.releases->pdata[i]));
  if (newer->len > 0)
    return;
  if (line.doubt != NULL)
    standing->unknown = say_doubt (line.doubt);
  else if (line.is_early)
    standing->unknown
        = g_strdup_printf ("%s is a pre-release, and no release has followed it", tag);
}

/* Adds the @releases that contain @pinned to @newer. If it meets one that is @pinned itself, it
 * stops and sets *@same to that. */
static gboolean
find_containing (VcPin *pin, const VcCommitId *pinned, const GPtrArray *releases, GPtrArray *newer,
                 const char **same, GError **error)
{
  g_autoptr (VcCommit) own = vc_git_commit (pin->repo, pinned, error);
  if (own == NULL)
    return FALSE;
  guint older = 0;
  for (guint i = releases->len; i-- > 0 && older < MOST_OLDER_RELEASES;)
    {
      const char *tag = releases->pdata[i];
      VcCommitId id;
      g_autoptr (GError) failure = NULL;
      /* A tag need not name a commit. */
      if (!vc_pin_tag_commit (pin, tag, &id, &failure) && failure->code == VC_ERROR_INVALID)
        continue;
      if (failure != NULL)
        {
          g_propagate_error (error, g_steal_pointer (&failure));
          return FALSE;
        }
      if (g_str_equal (id.text, pinned->text))
        {
          *same = tag;
          return TRUE;
        }
      gboolean contains, is_behind = FALSE;
      if (!vc_git_is_ancestor (pin->repo, pinned, &id, &contains, error)
          || (!contains && !vc_git_is_ancestor (pin->repo, &id, pinned, &is_behind, error)))
        return FALSE;
      if (is_behind)
        return TRUE;
      if (contains)
        g_ptr_array_insert (newer, 0, g_strdup (tag));
      g_autoptr (VcCommit) commit = contains ? NULL : vc_git_commit (pin->repo, &id, NULL);
      older += commit != NULL && commit->time < own->time;
    }
  return TRUE;
}

static void
say_why_in_no_release (VcPin *pin, const VcCommitId *pinned, const VcReleaseLine *line,
                       VcStanding *standing)
{
  const char *newest = line->releases->pdata[line->releases->len - 1];
  VcCommitId id;
  if (line->doubt != NULL)
    standing->unknown = say_doubt (line->doubt);
  else if (vc_pin_tag_commit (pin, newest, &id, NULL)
           && vc_pin_order (pin, pinned, &id) == VC_TAG_LATER)
    standing->past = g_strdup (newest);
  else
    standing->unknown
        = g_strdup_printf ("no release contains its commit; the newest is %s", newest);
}

static gboolean
follow_commit (VcPin *pin, char *const *tags, const char *revision, GPtrArray *newer,
               VcStanding *standing, GError **error)
{
  g_auto (VcReleaseLine) line = vc_pin_release_line (pin, tags, NULL);
  if (line.releases->len == 0)
    {
      standing->unknown = g_strdup ("its upstream has no release tags");
      return TRUE;
    }
  VcCommitId pinned;
  const char *same = NULL;
  if (!vc_git_resolve (pin->repo, revision, &pinned, error)
      || !find_containing (pin, &pinned, line.releases, newer, &same, error))
    return FALSE;
  if (same != NULL)
    {
      /* A release on a branch of its own is in no later one, but they are newer all the same. */
      g_ptr_array_set_size (newer, 0);
      follow_tag (pin, tags, same, newer, standing);
    }
  else if (newer->len == 0)
    say_why_in_no_release (pin, &pinned, &line, standing);
  return TRUE;
}

/* For a pin that is no tag with a version. */
static gboolean
follow_ref (VcPin *pin, char *const *tags, const char *ref, GPtrArray *newer, VcStanding *standing,
            GError **error)
{
  const char *revision = pin->commit != NULL ? pin->commit : ref;
  g_autoptr (GError) failure = NULL;
  VcCommitId head;
  if (looks_like_commit (revision) || is_among (tags, revision))
    follow_commit (pin, tags, revision, newer, standing, &failure);
  else if (vc_git_resolve (pin->repo, revision, &head, &failure))
    standing->unknown = g_strdup_printf ("it follows the branch %s", revision);
  if (failure == NULL)
    return TRUE;
  if (failure->code != VC_ERROR_INVALID)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  g_ptr_array_set_size (newer, 0);
  standing->unknown
      = g_strdup_printf ("its upstream has no %s %s",
                         looks_like_commit (revision) ? "commit" : "tag or branch", revision);
  return TRUE;
}

GPtrArray *
vc_pin_newer_releases (VcPin *pin, VcStanding *standing, GError **error)
{
  g_autoptr (GPtrArray) newer = g_ptr_array_new_with_free_func (g_free);
  const char *ref = ref_of (pin), *version = vc_pin_version (pin);
  *standing = (VcStanding){ NULL, NULL };
  if (pin->upstream_git == NULL)
    standing->unknown
        = g_strdup_printf ("its repository is not known; give --upstream %s=REPO", pin->name);
  else if (ref == NULL && version == NULL)
    standing->unknown = g_strdup ("its pin shows no version or commit");
  if (standing->unknown != NULL)
    return g_steal_pointer (&newer);

  g_auto (GStrv) tags = vc_pin_repo (pin, error) != NULL ? vc_git_tags (pin->repo, error) : NULL;
  if (tags == NULL)
    return NULL;
  const char *tag = tag_of (pin, tags);
  if (tag != NULL)
    follow_tag (pin, tags, tag, newer, standing);
  else if (ref == NULL)
    standing->unknown
        = g_strdup_printf ("no one tag of its upstream stands for version %s", version);
  else if (!follow_ref (pin, tags, ref, newer, standing, error))
    return NULL;
  return g_steal_pointer (&newer);
}

/* The pin's tag. One that upstream has deleted still shows its line, if others are named like it.
 */
static const char *
line_of (const VcPin *pin, char *const *tags)
{
  const char *ref = ref_of (pin);
  g_autoptr (VcTag) own = ref != NULL ? vc_tag_new (ref) : NULL;
  for (char *const *name = tags; own != NULL && *name != NULL; name++)
    {
      g_autoptr (VcTag) other = vc_tag_new (*name);
      if (other != NULL && vc_tag_is_spelled_like (other, own))
        return ref;
    }
  return tag_of (pin, tags);
}

char *
vc_pin_latest_release (VcPin *pin, GError **error)
{
  g_auto (GStrv) tags = vc_pin_repo (pin, error) != NULL ? vc_git_tags (pin->repo, error) : NULL;
  if (tags == NULL)
    return NULL;
  g_auto (VcReleaseLine) line = vc_pin_release_line (pin, tags, line_of (pin, tags));
  if (line.doubt == NULL && line.releases->len > 0)
    return g_strdup (line.releases->pdata[line.releases->len - 1]);

  g_autofree char *doubt = line.doubt != NULL ? say_doubt (line.doubt) : NULL;
  if (doubt != NULL)
    vc_error_set (error, VC_ERROR_INVALID, "the latest release of %s is not known, because %s",
                  pin->name, doubt);
  else
    vc_error_set (error, VC_ERROR_INVALID, "%s has no release tags", vc_git_name (pin->repo));
  vc_error_hint (error, "name a tag, a branch or a commit, or HEAD");
  return NULL;
}
