/* Carrying out all of a source's entries. Each edit has the build files read several times, so a
 * long list of entries is carried out in groups that share those readings. */
#include "package/dependency-parts.h"

#include "base/error.h"
#include "pin/files.h"

enum
{
  /* The first entries go one at a time. Later ones then find patches whose style they can follow.
   */
  SINGLE_ENTRIES = 4,
  MAX_GROUP = 1024, /* each member has a thread */
};

/* The pinned download that @entry is sure to need, or NULL. */
static VcDownload *
main_download (const VcDeps *deps, const VcDependency *entry)
{
  g_autoptr (GPtrArray) named = vc_deps_named (deps, entry->name, NULL);
  const VcDeclaration *first = named != NULL ? named->pdata[0] : NULL;
  if (first == NULL || first->pin.kind == VC_PIN_GIT)
    return NULL;
  if (vc_dependency_moves_pin (entry))
    return entry->pin.urls != NULL ? vc_pin_download (&entry->pin, entry->name) : NULL;
  gboolean is_read = entry->steps->len > 0 || entry->vendor != NULL;
  return is_read && first->pin.sha256 != NULL ? vc_declared_download (first) : NULL;
}

/* Gets the archives side by side. Offline, there is no waiting to share. */
static gboolean
fetch_ahead (const VcPackage *source, const VcDeps *deps, GError **error)
{
  const GPtrArray *entries = source->source->dependencies;
  g_autoptr (GPtrArray) downloads
      = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_download_free);
  for (guint i = 0; i < entries->len; i++)
    {
      VcDownload *download = main_download (deps, entries->pdata[i]);
      if (download != NULL)
        g_ptr_array_add (downloads, download);
    }
  VcFetcher *fetcher = source->context->fetcher;
  return downloads->len < 2 || vc_fetcher_settings (fetcher)->offline
         || vc_fetch_all (fetcher, (VcDownload **) downloads->pdata, downloads->len,
                          VC_FETCH_CALLER_VERIFIES, error);
}

/* Entries that are carried out together. */
typedef struct
{
  const VcDependencies *all;
  VcDependency *const *entries;
  GPtrArray *changed; /* for each entry, the lines that it has to show */
} Group;

static gboolean
change_member (VcRewiring *own, gsize index, gpointer data)
{
  const Group *group = data;
  VcDependencies member = *group->all;
  member.rewiring = own;
  if (member.changed != NULL)
    member.changed = group->changed->pdata[index];
  g_autoptr (GError) failure = NULL;
  return vc_dependencies_change (&member, group->entries[index]->name, NULL, NULL, &failure);
}

/* Changes nothing unless all of the @count @entries work. */
static gboolean
change_together (VcDependencies *dependencies, VcDependency *const *entries, guint count)
{
  g_autoptr (GPtrArray) changed
      = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  for (guint i = 0; i < count; i++)
    g_ptr_array_add (changed, g_ptr_array_new_with_free_func (g_free));
  if (!vc_rewiring_together (dependencies->rewiring, count, change_member,
                             &(Group){ dependencies, entries, changed }))
    return FALSE;
  for (guint i = 0; dependencies->changed != NULL && i < count; i++)
    g_ptr_array_extend_and_steal (dependencies->changed, g_ptr_array_ref (changed->pdata[i]));
  return TRUE;
}

/* Adds a failure to @failures. Gives FALSE if the entries after it cannot be tried. They can be
 * after a download that is missing, so that one run names all of those. */
static gboolean
change_alone (VcDependencies *dependencies, const VcDependency *entry, GError **failures)
{
  GError *failure = NULL;
  if (vc_dependencies_change (dependencies, entry->name, NULL, NULL, &failure))
    return TRUE;
  gboolean goes_on = g_error_matches (failure, VC_ERROR, VC_ERROR_MISSING);
  vc_dependency_blame (entry, &failure);
  vc_error_collect (failures, failure);
  return goes_on;
}

/* The same for @count @entries. A group that fails is halved, until the entry at fault is alone. */
static gboolean
change_in_groups (VcDependencies *dependencies, VcDependency *const *entries, guint count,
                  GError **failures)
{
  if (count <= 1)
    return count == 0 || change_alone (dependencies, entries[0], failures);
  if (count <= MAX_GROUP && change_together (dependencies, entries, count))
    return TRUE;
  guint half = count / 2;
  return change_in_groups (dependencies, entries, half, failures)
         && change_in_groups (dependencies, entries + half, count - half, failures);
}

static gboolean
change_all (VcDependencies *dependencies, GError **error)
{
  const VcPackage *source = dependencies->parent->package;
  if (!fetch_ahead (source, dependencies->rewiring->deps, error))
    return FALSE;
  VcDependency *const *entries = (VcDependency *const *) source->source->dependencies->pdata;
  guint count = source->source->dependencies->len;
  guint singles = MIN (count, SINGLE_ENTRIES);
  GError *failures = NULL;
  gboolean goes_on = TRUE;
  for (guint i = 0; goes_on && i < singles; i++)
    goes_on = change_alone (dependencies, entries[i], &failures);
  if (goes_on)
    change_in_groups (dependencies, entries + singles, count - singles, &failures);
  if (failures != NULL)
    g_propagate_error (error, failures);
  return failures == NULL;
}

gboolean
vc_dependencies_apply (const VcSeries *parent, VcOverlay *overlay, GError **error)
{
  const VcPackage *source = parent->package;
  if (source->source->dependencies->len == 0)
    return TRUE;
  g_autoptr (VcDependencies) dependencies = vc_dependencies_new (parent, overlay, error);
  if (dependencies == NULL)
    return FALSE;
  if (!parent->quiet)
    dependencies->changed = g_ptr_array_new_with_free_func (g_free);
  if (!change_all (dependencies, error))
    return FALSE;
  for (guint i = 0; dependencies->changed != NULL && i < dependencies->changed->len; i++)
    vc_say (source->context->progress, VC_SAY_STATUS, "%s",
            (char *) dependencies->changed->pdata[i]);
  return TRUE;
}

void
vc_dependencies_rehearse (VcDependencies *dependencies)
{
  if (dependencies->parent->package->source->dependencies->len <= SINGLE_ENTRIES + 1)
    return;
  g_autoptr (VcOverlay) overlay = vc_overlay_new (vc_entry_declarer (dependencies));
  g_autoptr (VcDependencies) trial = vc_dependencies_branch (dependencies, overlay);
  trial->rehearses = TRUE;
  trial->proven
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);
  g_autoptr (GError) failure = NULL;
  if (change_all (trial, &failure))
    dependencies->proven = g_steal_pointer (&trial->proven);
}
