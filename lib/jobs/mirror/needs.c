#include "jobs/mirror/needs.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/url.h"
#include "jobs/mirror/folder.h"
#include "package/build-files.h"
#include "package/declared.h"
#include "package/package.h"

#include <pthread.h>
#include <stddef.h>
#include <string.h>
#include <sys/stat.h>

enum
{
  CLONES_AT_ONCE = 4,
};

typedef struct
{
  VcNeeds needs;
  VcFetchWatcher watcher;
  VcNeedKeeper keep;
  gpointer keep_data;
  VcMirrorReport *report;
  GStrv mirrors, rewrites;

  pthread_mutex_t mutex;
  pthread_cond_t settled; /* another file is fetched, or has failed */
  GHashTable *known;      /* a key for each need and each reported line; a file's gives its need */
  GStringChunk *texts;
  guint fetched;      /* files before this one are done with */
  gboolean declaring; /* the steps have run, and fetches now come from declarations */
} Walk;

/* A source or a folder. */
typedef struct
{
  const char *name;
  VcPackage *package;
  const VcFileNeed *pin; /* NULL if it is no download */
  GStrv skip;
  VcTree *tree;
  gboolean declares, blind;
} Subject;

static gboolean
is_skipped (char *const *globs, const char *name)
{
  return name != NULL && vc_deps_skips (&(VcDepsOptions){ .skip = globs }, name);
}

static void
note_item (Walk *walk, VcItemState state, const char *name, const char *reason)
{
  pthread_mutex_lock (&walk->mutex);
  if (g_hash_table_insert (walk->known, g_strjoin ("\n", "item", name, reason, NULL), NULL))
    vc_mirror_report_add (walk->report, state,
                          (VcMirrorItem){ .name = (char *) name, .reason = (char *) reason });
  pthread_mutex_unlock (&walk->mutex);
}

/* The same download may be asked for many times, and by several users. */
static VcFileNeed *
note_file (Walk *walk, const VcDownload *download, VcFileNeed as)
{
  char *key = vc_download_key (download);
  pthread_mutex_lock (&walk->mutex);
  VcFileNeed *need = g_hash_table_lookup (walk->known, key);
  if (need == NULL)
    {
      need = g_new0 (VcFileNeed, 1);
      need->download = vc_download_new (download->label, download->urls,
                                        download->pinned ? &download->sha256 : NULL);
      vc_download_set_integrity (need->download, download->integrity);
      need->download->immutable = download->immutable;
      need->download->access.patterns = g_strdupv (download->access.patterns);
      need->download->strip_prefix = g_strdup (download->strip_prefix);
      need->download->upstream_git = g_strdup (download->upstream_git);
      need->download->upstream_ref = g_strdup (download->upstream_ref);
      need->names = g_ptr_array_new_with_free_func (g_free);
      need->optional = TRUE;
      g_ptr_array_add (walk->needs.files, need);
    }
  g_hash_table_insert (walk->known, key, need);
  if (!g_ptr_array_find_with_equal_func (need->names, download->label, g_str_equal, NULL)
      && (need->names->len == 0 || !download->immutable))
    g_ptr_array_add (need->names, g_strdup (download->label));
  need->users |= as.users;
  need->optional &= as.optional;
  if (need->registry == NULL && as.registry != NULL)
    need->registry = vc_url_redact (as.registry);
  pthread_mutex_unlock (&walk->mutex);
  return need;
}

static void
note_commit (Walk *walk, const char *name, VcGitNeed need)
{
  g_autofree char *paths
      = need.choice.paths != NULL ? g_strjoinv ("\n", need.choice.paths) : g_strdup ("");
  char *key = g_strdup_printf ("git\n%s\n%s\n%d %d %d %s", need.location, need.revision,
                               (int) need.depth, need.submodules, need.choice.top_only, paths);
  pthread_mutex_lock (&walk->mutex);
  if (g_hash_table_insert (walk->known, key, NULL))
    {
      need.location = g_string_chunk_insert (walk->texts, need.location);
      need.revision = g_string_chunk_insert (walk->texts, need.revision);
      need.choice.paths = g_strdupv (need.choice.paths);
      VcCommitNeed named
          = { need, name != NULL ? g_string_chunk_insert (walk->texts, name) : NULL };
      g_array_append_val (walk->needs.commits, named);
    }
  pthread_mutex_unlock (&walk->mutex);
}

static Walk *
walk_of (VcFetchWatcher *watcher)
{
  return (Walk *) ((char *) watcher - offsetof (Walk, watcher));
}

static void
watch_download (VcFetchWatcher *watcher, const VcDownload *download)
{
  /* Registries are asked in turn for a file that most of them lack. And a declaration's download
   * is noted with the declaration. */
  Walk *walk = walk_of (watcher);
  if (download->urls[0] == NULL
      || vc_cache_is_scratch (walk->needs.context.cache, download->urls[0]))
    return;
  if (download->error == NULL || (!walk->declaring && !download->immutable && !download->optional))
    note_file (walk, download, (VcFileNeed){ 0 });
}

static void
watch_commit (VcFetchWatcher *watcher, const char *location, const char *commit, guint depth)
{
  Walk *walk = walk_of (watcher);
  if (!walk->declaring)
    note_commit (walk, NULL,
                 (VcGitNeed){ .location = location, .revision = commit, .depth = depth });
}

static void
free_need (gpointer data)
{
  VcFileNeed *need = data;
  vc_download_free (need->download);
  g_ptr_array_unref (need->names);
  g_free (need->registry);
  g_free (need);
}

/* A mirror holds what is pinned, so --source is only one more place to look for that. */
static void
add_stand_ins (const VcContext *context, const VcRecipe *recipe, GStrvBuilder *rewrites)
{
  for (guint i = 0; i < recipe->sources->len; i++)
    {
      const VcSource *source = recipe->sources->pdata[i];
      const char *path = vc_context_stand_in (context, source->name);
      if (path == NULL)
        continue;
      const char *url = source->pin.kind == VC_PIN_GIT ? source->pin.git : source->pin.urls[0];
      g_autofree char *rule = g_strconcat (url, "=", path, NULL);
      gboolean is_folder = g_file_test (path, G_FILE_TEST_IS_DIR);
      if (strchr (url, '=') == NULL && is_folder == (source->pin.kind == VC_PIN_GIT))
        g_strv_builder_add (rewrites, rule);
      else
        vc_say (context->progress, VC_SAY_NOTICE,
                "--source is not used for %s, since a mirror holds only what is pinned",
                source->name);
    }
}

static GStrv
list_rewrites (const VcContext *context, const VcMirrorInputs *inputs)
{
  g_autoptr (GStrvBuilder) rewrites = g_strv_builder_new ();
  char *const *given = vc_fetcher_settings (context->fetcher)->rewrites;
  if (given != NULL)
    g_strv_builder_addv (rewrites, (const char **) given);
  for (guint i = 0; i < inputs->recipes->len; i++)
    add_stand_ins (context, inputs->recipes->pdata[i], rewrites);
  return g_strv_builder_end (rewrites);
}

VcNeeds *
vc_needs_new (const VcContext *context, const char *mirror, const VcMirrorInputs *inputs,
              gboolean offline, VcNeedKeeper keep, gpointer data, VcMirrorReport *report)
{
  Walk *walk = g_new (Walk, 1);
  *walk = (Walk){ .watcher = { watch_download, watch_commit },
                  .keep = keep,
                  .keep_data = data,
                  .report = report,
                  .known = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
                  .texts = g_string_chunk_new (1024) };
  pthread_mutex_init (&walk->mutex, NULL);
  pthread_cond_init (&walk->settled, NULL);

  VcFetchSettings settings = *vc_fetcher_settings (context->fetcher);
  settings.mirrors = walk->mirrors = vc_mirror_put_first (mirror, &settings);
  settings.rewrites = walk->rewrites = list_rewrites (context, inputs);
  settings.offline |= offline;
  settings.watcher = &walk->watcher;
  walk->needs.context = *context;
  walk->needs.context.sources = g_hash_table_new (g_str_hash, g_str_equal);
  walk->needs.registries = g_ptr_array_new_with_free_func (g_free);
  walk->needs.context.fetcher = vc_fetcher_new (&settings);
  walk->needs.files = g_ptr_array_new_with_free_func (free_need);
  walk->needs.commits = g_array_new (FALSE, FALSE, sizeof (VcCommitNeed));
  return &walk->needs;
}

void
vc_needs_free (VcNeeds *needs)
{
  Walk *walk = (Walk *) needs;
  vc_fetcher_free (needs->context.fetcher);
  g_ptr_array_unref (needs->files);
  g_ptr_array_unref (needs->registries);
  for (guint i = 0; i < needs->commits->len; i++)
    g_strfreev (g_array_index (needs->commits, VcCommitNeed, i).git.choice.paths);
  g_array_unref (needs->commits);
  g_hash_table_unref (needs->context.sources);
  g_strfreev (walk->rewrites);
  g_clear_error (&needs->blind);
  g_strfreev (walk->mirrors);
  g_hash_table_unref (walk->known);
  g_string_chunk_free (walk->texts);
  pthread_cond_destroy (&walk->settled);
  pthread_mutex_destroy (&walk->mutex);
  g_free (walk);
}

void
vc_needs_add_listed (VcNeeds *needs, const VcMirrorIndex *index, const VcGitMirrorIndex *pins)
{
  for (guint i = 0; i < index->files->len; i++)
    {
      const VcMirrorFile *file = index->files->pdata[i];
      if (file->is_recorded)
        continue;
      g_autoptr (VcDownload) download = vc_download_new (
          file->name, file->urls, file->pinned && file->integrity == NULL ? &file->sha256 : NULL);
      vc_download_set_integrity (download, file->integrity);
      note_file ((Walk *) needs, download,
                 (VcFileNeed){ .users = 1U << file->user, .registry = file->registry });
    }
  for (guint i = 0; pins != NULL && i < pins->list->len; i++)
    {
      const VcGitMirrorEntry *pin = pins->list->pdata[i];
      const VcGitNeed need = { .location = pin->location,
                               .revision = pin->revision,
                               .depth = pin->depth,
                               .submodules = pin->submodules != NULL && pin->chosen == NULL };
      /* The submodules of the rest have entries of their own. */
      if (!pin->is_recorded)
        note_commit ((Walk *) needs, NULL, need);
    }
}

typedef struct
{
  Walk *walk;
  GPtrArray *items;
} Batch;

static gboolean
fetch_file (gsize index, gpointer data, G_GNUC_UNUSED GError **error)
{
  const Batch *batch = data;
  Walk *walk = batch->walk;
  VcFileNeed *need = batch->items->pdata[index];
  struct stat status;
  if (vc_fetch_all (walk->needs.context.fetcher, &need->download, 1, VC_FETCH_DEFAULT, NULL))
    {
      need->size = stat (need->download->path, &status) == 0 ? (guint64) status.st_size : 0;
      if (walk->keep != NULL)
        walk->keep (need, walk->keep_data, &need->download->error);
    }
  pthread_mutex_lock (&walk->mutex);
  need->settled = TRUE;
  pthread_cond_broadcast (&walk->settled);
  pthread_mutex_unlock (&walk->mutex);
  return TRUE;
}

static void
fetch_new_files (Walk *walk)
{
  g_autoptr (GPtrArray) files = g_ptr_array_new ();
  pthread_mutex_lock (&walk->mutex);
  while (walk->fetched < walk->needs.files->len)
    g_ptr_array_add (files, walk->needs.files->pdata[walk->fetched++]);
  pthread_mutex_unlock (&walk->mutex);
  vc_parallel (files->len, vc_fetcher_jobs (walk->needs.context.fetcher), fetch_file,
               &(Batch){ walk, files }, NULL);
}

static gboolean
fetch_clone (gsize index, gpointer data, G_GNUC_UNUSED GError **error)
{
  const Walk *walk = data;
  const VcGitNeed *need = &g_array_index (walk->needs.commits, VcCommitNeed, index).git;
  VcFetcher *fetcher = walk->needs.context.fetcher;
  g_auto (VcGitTally) tally = vc_git_tally_new ();
  if (need->depth != VC_GIT_CLONE
      || vc_git_mirror_find (fetcher, walk->mirrors[0], need, &tally, NULL))
    return TRUE;
  g_autoptr (VcGitRepo) repo
      = vc_git_open (fetcher, need->origin != NULL ? need->origin : need->location, NULL);
  VcCommitId commit;
  if (repo != NULL && vc_git_resolve (repo, need->revision, &commit, NULL))
    vc_git_fetch (repo, &commit, VC_GIT_CLONE, NULL);
  return TRUE;
}

/* Fetches the clones that the mirror is to get. Reading their build files then needs no fetch of
 * its own. A failure shows when they are stored. */
static void
fetch_clones (Walk *walk)
{
  if (walk->keep != NULL)
    vc_parallel (walk->needs.commits->len, MAX (walk->needs.context.jobs, CLONES_AT_ONCE),
                 fetch_clone, walk, NULL);
}

static void
note_blind (Walk *walk, Subject *subject, const GError *error)
{
  gboolean absent = subject->pin != NULL && subject->pin->download->path == NULL;
  const char *cause = absent ? "it has not been fetched" : vc_error_summary (error);
  g_autofree char *reason = g_strdup_printf ("what it needs is not known in full: %s", cause);
  if (!subject->blind)
    note_item (walk, VC_ITEM_UNRESOLVED, subject->name, reason);
  subject->blind = TRUE;
  pthread_mutex_lock (&walk->mutex);
  if (walk->needs.blind == NULL)
    walk->needs.blind = g_error_copy (error);
  pthread_mutex_unlock (&walk->mutex);
}

static void
note_step_files (Walk *walk, const GPtrArray *steps)
{
  for (guint i = 0; i < steps->len; i++)
    {
      g_autoptr (VcDownload) download = vc_recipe_step_download (steps->pdata[i]);
      if (download != NULL)
        note_file (walk, download, (VcFileNeed){ 0 });
    }
}

/* Notes what the recipe itself names, so that it is all fetched side by side. */
static Subject *
source_subject (Walk *walk, const VcSource *source, char *const *skip)
{
  VcPackage *package = vc_package_of_source (&walk->needs.context, source);
  g_autoptr (VcDownload) download = vc_pin_download (package->pin, source->name);
  const VcFileNeed *pin = download != NULL ? note_file (walk, download, (VcFileNeed){ 0 }) : NULL;
  g_autoptr (GPtrArray) steps = vc_source_all_steps (source);
  note_step_files (walk, steps);

  g_autoptr (GStrvBuilder) globs = g_strv_builder_new ();
  if (skip != NULL)
    g_strv_builder_addv (globs, (const char **) skip);
  for (guint i = 0; i < source->dependencies->len; i++)
    {
      const VcDependency *dependency = source->dependencies->pdata[i];

      if (dependency->skip)
        g_strv_builder_add (globs, dependency->name);
      if (dependency->skip && dependency->also != NULL)
        g_strv_builder_addv (globs, (const char **) dependency->also);
    }
  return g_memdup2 (
      &(Subject){ source->name, package, pin, g_strv_builder_end (globs), NULL, FALSE, FALSE },
      sizeof (Subject));
}

static void
free_subject (gpointer data)
{
  Subject *subject = data;
  g_strfreev (subject->skip);
  g_clear_pointer (&subject->package, vc_package_unref);
  g_clear_pointer (&subject->tree, vc_tree_unref);
  g_free (subject);
}

/* After a failure, the pin's tree stands in for the result: most declarations will be the same. */
static VcTree *
build_source (VcPackage *package, GError **error)
{
  vc_deps_want (package->pin->tree);
  VcTree *result = vc_package_build (package, error);
  return result != NULL ? result : vc_tree_ref (package->pin->tree);
}

static void
open_subject (Walk *walk, Subject *subject)
{
  pthread_mutex_lock (&walk->mutex);
  while (subject->pin != NULL && !subject->pin->settled)
    pthread_cond_wait (&walk->settled, &walk->mutex);
  pthread_mutex_unlock (&walk->mutex);

  g_autoptr (GError) error = NULL;
  subject->tree = subject->package != NULL ? build_source (subject->package, &error)
                                           : vc_checkout_tree_new (subject->name, &error);
  /* Trees are lazy, and one with no steps has asked for nothing yet. */
  g_autoptr (GPtrArray) paths = NULL;
  if (error == NULL && subject->package != NULL)
    paths = vc_tree_list (subject->tree, "", &error);
  if (error != NULL)
    note_blind (walk, subject, error);
}

static void
note_declaration (Walk *walk, const VcDeclaration *declaration, gboolean optional)
{
  guint user = 1U << (declaration->system == VC_SYSTEM_BAZEL ? VC_FOR_BAZEL : VC_FOR_CMAKE);
  g_autoptr (GPtrArray) downloads
      = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_download_free);
  const char *revision = vc_pin_revision (&declaration->pin);
  VcDownload *download = vc_declared_download (declaration);
  if (download != NULL)
    g_ptr_array_add (downloads, download);
  else if (declaration->pin.git != NULL && !optional)
    note_commit (walk, declaration->name,
                 (VcGitNeed){ declaration->pin.git,
                              vc_context_clone (&walk->needs.context, declaration->name),
                              revision != NULL ? revision : "HEAD", VC_GIT_CLONE,
                              declaration->pin.submodules, declaration->pin.submodule_choice });
  vc_declared_extra_downloads (declaration, downloads);
  for (guint i = 0; i < downloads->len; i++)
    if (((VcDownload *) downloads->pdata[i])->urls[0] != NULL)
      note_file (walk, downloads->pdata[i], (VcFileNeed){ .users = user, .optional = optional });
}

static void
note_declarations (Walk *walk, const Subject *subject, const GPtrArray *declarations,
                   gboolean optional)
{
  for (guint i = 0; i < declarations->len; i++)
    {
      const VcDeclaration *declaration = declarations->pdata[i];
      g_autoptr (GError) error = NULL;
      if (is_skipped (subject->skip, declaration->name))
        note_item (walk, VC_ITEM_SKIPPED, declaration->name, NULL);
      else if (!vc_declared_check_readable (&walk->needs.context, declaration, &error))
        note_item (walk, VC_ITEM_MISSING, declaration->name, error->message);
      else
        note_declaration (walk, declaration, optional);
    }
}

/* Its name is its path in the registry. Only patches and overlays have hashes of their own. */
static void
note_registry_file (Walk *walk, const VcDeclaration *declaration)
{
  const char *url = declaration->pin.urls[0];
  g_autoptr (VcDownload) download
      = vc_download_new (declaration->name, declaration->pin.urls, NULL);
  download->immutable = TRUE;
  if (strstr (declaration->name, "/patches/") || strstr (declaration->name, "/overlay/"))
    vc_download_set_integrity (download, declaration->pin.integrity);
  g_autofree char *registry = g_str_has_suffix (url, declaration->name)
                                  ? g_strndup (url, strlen (url) - strlen (declaration->name) - 1)
                                  : NULL;
  note_file (walk, download, (VcFileNeed){ .users = 1U << VC_FOR_BAZEL, .registry = registry });
}

static void
note_unresolved (Walk *walk, const Subject *subject, const VcUnresolved *unresolved)
{
  g_autofree char *place
      = g_strdup_printf ("%s: %s:%u", unresolved->via != NULL ? unresolved->via : subject->name,
                         unresolved->file, unresolved->line);
  gboolean skipped
      = is_skipped (subject->skip, unresolved->via) || is_skipped (subject->skip, unresolved->file);
  note_item (walk, skipped ? VC_ITEM_SKIPPED : VC_ITEM_UNRESOLVED, place, unresolved->reason);
}

static void
read_declarations (Walk *walk, Subject *subject, gboolean recursive)
{
  g_autoptr (GError) error = NULL;
  VcDepsOptions options = vc_declared_options (&walk->needs.context, recursive);
  options.skip = subject->skip;
  options.for_mirror = TRUE;
  g_autoptr (VcDeps) deps = vc_deps_find (subject->tree, &options, &error);
  if (deps == NULL)
    {
      note_blind (walk, subject, error);
      return;
    }
  subject->declares
      = deps->declarations->len + deps->unresolved->len + deps->registry_files->len > 0;
  note_declarations (walk, subject, deps->declarations, FALSE);
  note_declarations (walk, subject, deps->implied, TRUE);
  pthread_mutex_lock (&walk->mutex);
  vc_mirror_merge_registries (walk->needs.registries, deps->registries);
  pthread_mutex_unlock (&walk->mutex);
  for (guint i = 0; i < deps->registry_files->len; i++)
    note_registry_file (walk, deps->registry_files->pdata[i]);
  for (guint i = 0; recursive && i < deps->unresolved->len; i++)
    if (vc_unresolved_may_download (deps->unresolved->pdata[i]))
      note_unresolved (walk, subject, deps->unresolved->pdata[i]);
}

static gboolean
read_top (gsize index, gpointer data, G_GNUC_UNUSED GError **error)
{
  const Batch *batch = data;
  Subject *subject = batch->items->pdata[index];
  open_subject (batch->walk, subject);
  if (subject->tree != NULL)
    read_declarations (batch->walk, subject, FALSE);
  return TRUE;
}

static gboolean
read_all (gsize index, gpointer data, G_GNUC_UNUSED GError **error)
{
  const Batch *batch = data;
  Subject *subject = batch->items->pdata[index];
  if (subject->declares)
    read_declarations (batch->walk, subject, TRUE);
  return TRUE;
}

/* Sources are read while later ones are still on their way. */
static gboolean
fetch_or_read (gsize index, gpointer data, G_GNUC_UNUSED GError **error)
{
  const Batch *batch = data;
  if (index == 0)
    fetch_new_files (batch->walk);
  else
    vc_parallel (batch->items->len, batch->walk->needs.context.jobs, read_top, data, NULL);
  return TRUE;
}

void
vc_needs_find (VcNeeds *needs, const VcMirrorInputs *inputs)
{
  Walk *walk = (Walk *) needs;
  g_autoptr (GPtrArray) subjects = g_ptr_array_new_with_free_func (free_subject);
  for (guint i = 0; i < inputs->recipes->len; i++)
    {
      const GPtrArray *sources = ((const VcRecipe *) inputs->recipes->pdata[i])->sources;
      for (guint k = 0; k < sources->len; k++)
        {
          const VcSource *source = sources->pdata[k];
          if (is_skipped (inputs->skip, source->name))
            note_item (walk, VC_ITEM_SKIPPED, source->name, NULL);
          else
            g_ptr_array_add (subjects, source_subject (walk, source, inputs->skip));
        }
    }
  for (guint i = 0; i < inputs->trees->len; i++)
    {
      Subject folder
          = { .name = inputs->trees->pdata[i], .skip = g_strdupv ((GStrv) inputs->skip) };
      g_ptr_array_add (subjects, g_memdup2 (&folder, sizeof folder));
    }

  Batch batch = { walk, subjects };
  vc_parallel (2, 2, fetch_or_read, &batch, NULL);
  /* Following loads fetches one download at a time, so the top ones are fetched before that. */
  fetch_new_files (walk);
  walk->declaring = TRUE;
  fetch_clones (walk);
  vc_parallel (subjects->len, needs->context.jobs, read_all, &batch, NULL);
  fetch_new_files (walk);
}
