#include "pin/newer.h"

#include "net/forge.h"
#include "pin/release.h"

const char *
vc_pin_version (const VcPin *pin)
{
  const char *const names[] = { pin->upstream_ref, pin->version, pin->ref };
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    {
      /* A short commit id may start like a number. */
      gboolean is_commit
          = names[i] != NULL && g_regex_match_simple ("^(?=.*[a-f])[0-9a-f]{7,}$", names[i], 0, 0);
      if (names[i] != NULL && !is_commit && vc_forge_version (names[i]) != NULL)
        return vc_forge_version (names[i]);
    }
  return NULL;
}

/* Is the release @tag no newer than @pin? With no @version, that is told by ancestry. */
static gboolean
is_behind (VcPin *pin, const char *version, const char *tag, gboolean *answer, GError **error)
{
  if (version != NULL)
    {
      *answer = vc_version_compare (vc_forge_version (tag), version) <= 0;
      return TRUE;
    }
  VcCommitId pinned, release;
  g_autofree char *ref = g_strconcat (VC_TAG_PREFIX, tag, NULL);
  if (!vc_pin_commit (pin, &pinned, error) || !vc_git_resolve (pin->repo, ref, &release, error))
    return FALSE;
  /* Releases are often tagged on side branches, so the newer ones are those that have the pin. */
  gboolean holds_pin;
  if (!vc_git_is_ancestor (pin->repo, &pinned, &release, &holds_pin, error))
    return FALSE;
  *answer = !holds_pin || g_str_equal (pinned.text, release.text);
  return TRUE;
}

GPtrArray *
vc_pin_newer_releases (VcPin *pin, char **unknown, GError **error)
{
  const char *version = vc_pin_version (pin);
  *unknown = NULL;
  if (pin->upstream_git == NULL)
    *unknown = g_strdup ("it has no `upstream`");
  else if (version == NULL && pin->upstream_ref == NULL)
    *unknown = g_strdup ("it has no `version`, and its `upstream` no `ref`");
  if (*unknown != NULL)
    return g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) releases = vc_pin_releases (pin, error);
  if (releases == NULL)
    return NULL;
  gboolean behind = FALSE;
  guint count = releases->len;
  for (; count > 0; count--)
    {
      if (!is_behind (pin, version, releases->pdata[count - 1], &behind, error))
        return NULL;
      if (behind)
        break;
    }
  g_ptr_array_remove_range (releases, 0, count);
  return g_steal_pointer (&releases);
}
