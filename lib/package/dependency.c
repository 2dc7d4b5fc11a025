#include "package/dependency.h"

#include "base/error.h"
#include "package/dependency-parts.h"

#include <string.h>

const VcDeclaration *
vc_entry_declaration (const VcEntryJob *job, guint index)
{
  return job->rewiring->chosen->pdata[index];
}

VcTree *
vc_entry_parent (const VcEntryJob *job)
{
  return vc_overlay_tree (job->rewiring->overlay);
}

void
vc_entry_say (const VcEntryJob *job, const VcDeclaration *declaration, VcSay level,
              const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  g_autofree char *line = g_strdup_printf ("%s:%u: %s: %s", declaration->file, declaration->line,
                                           declaration->name, text);
  if (job->changed != NULL && level == VC_SAY_NOTICE)
    vc_say (job->context->progress, level, "%s", line);
  else if (job->changed != NULL)
    g_ptr_array_add (job->changed, g_steal_pointer (&line));
}

VcStepScope
vc_entry_scope (const VcEntryJob *job, const VcDeclaration *declaration, VcUpstream *upstream)
{
  const VcDependency *entry = job->entry;
  *upstream = vc_declared_upstream (declaration);
  if (upstream->git == NULL)
    {
      /* One whose URL tells nothing shares the history of the one that the entry names. */
      g_auto (VcUpstream) first = vc_declared_upstream (vc_entry_declaration (job, 0));
      upstream->git = g_steal_pointer (&first.git);
    }
  return (VcStepScope){
    .context = job->context,
    .name = entry->name,
    .upstream_git = entry->upstream != NULL ? entry->upstream : upstream->git,
    .upstream_ref = entry->upstream_ref != NULL ? entry->upstream_ref : upstream->ref,
  };
}

VcTree *
vc_entry_origin (const VcEntryJob *job, const VcDeclaration *declaration, GError **error)
{
  VcDeclaration moved = *declaration;
  char *upstream = g_hash_table_lookup (job->context->upstreams, job->entry->name);
  if (upstream != NULL)
    moved.git = upstream;
  g_autoptr (VcTree) origin
      = vc_declared_origin (job->context, &moved, vc_entry_parent (job), error);
  g_autoptr (VcTree) empty = vc_empty_tree_new ();
  g_auto (VcUpstream) history = { 0 };
  const VcStepScope scope = vc_entry_scope (job, declaration, &history);
  GError *failure = NULL;
  if (vc_steps_want (&scope, job->entry->steps, origin != NULL ? origin : empty, &failure))
    return g_steal_pointer (&origin);

  /* One run names all that is missing, and an archive is fetched only when it is read. */
  if (origin != NULL && failure->code == VC_ERROR_MISSING)
    {
      GPtrArray *paths = vc_tree_list (origin, "", error);
      g_clear_pointer (&paths, g_ptr_array_unref);
    }
  vc_error_collect (error, failure);
  return NULL;
}

static gboolean
check_not_replaced (const VcDeclaration *declaration, const char *path, GError **error)
{
  for (guint i = 0; i < declaration->added->len; i++)
    {
      const VcAddedFile *added = declaration->added->pdata[i];
      if (!added->early && g_strcmp0 (added->path, path) == 0)
        {
          vc_error_set (error, VC_ERROR_CONFLICT,
                        "the steps change %s, which the build then replaces with its own", path);
          vc_error_hint (error, "change %s with a step of the source",
                         added->from != NULL ? added->from : declaration->file);
          return FALSE;
        }
    }
  return TRUE;
}

static gboolean
run_steps (const VcEntryJob *job, const VcDeclaration *declaration, VcOverlay *result,
           GError **error)
{
  const GPtrArray *steps = job->entry->steps;
  /* Such a file is not there yet, so a step on it would fail for the wrong reason. */
  for (guint i = 0; i < steps->len; i++)
    if (!check_not_replaced (declaration, ((const VcStep *) steps->pdata[i])->subject, error))
      return FALSE;
  g_auto (VcUpstream) upstream = { 0 };
  const VcStepScope scope = vc_entry_scope (job, declaration, &upstream);
  if (!vc_steps_run (&scope, steps, result, error))
    return FALSE;
  g_autoptr (GPtrArray) changes = vc_overlay_changes (result);
  for (guint i = 0; i < changes->len; i++)
    if (!check_not_replaced (declaration, ((const VcChange *) changes->pdata[i])->path, error))
      return FALSE;
  return TRUE;
}

VcOverlay *
vc_entry_run_steps (const VcEntryJob *job, const VcDeclaration *declaration, VcTree *origin,
                    VcTree **patched, GError **error)
{
  const VcDependency *entry = job->entry;
  if ((vc_entry_moves_pin (entry) || entry->drop_patches != NULL)
      && !vc_entry_check_carried (job, declaration, origin, error))
    return NULL;
  g_autoptr (VcOverlay) base
      = vc_declared_patched (job->context, declaration, vc_entry_parent (job), origin, error);
  if (base == NULL)
    return NULL;
  g_autoptr (VcOverlay) result = vc_overlay_new (vc_overlay_tree (base));
  if (!run_steps (job, declaration, result, error))
    return NULL;
  if (patched != NULL)
    *patched = vc_tree_ref (vc_overlay_tree (base));
  return g_steal_pointer (&result);
}

static const VcDependency *
entry_for (const VcSource *source, const char *name)
{
  for (guint i = 0; i < source->dependencies->len; i++)
    {
      const VcDependency *entry = source->dependencies->pdata[i];
      if (strcmp (entry->name, name) == 0
          || (entry->also != NULL && g_strv_contains ((const char **) entry->also, name)))
        return entry;
    }
  return NULL;
}

static VcDependencyBase *
open_base (const VcContext *context, const VcSource *source, VcTree *parent, const char *name,
           gboolean fetch, GError **error)
{
  g_autoptr (VcDependencyBase) base = g_new0 (VcDependencyBase, 1);
  base->entry = entry_for (source, name);
  g_autoptr (GPtrArray) no_steps = g_ptr_array_new ();
  const VcDependency blank = { .name = (char *) name, .steps = no_steps };
  const VcDepsOptions options = vc_declared_options (context, FALSE);
  g_autoptr (VcOverlay) overlay = vc_overlay_new (parent);
  g_autoptr (VcRewiring) rewiring = vc_rewiring_new (overlay, &options, error);
  const VcEntryJob job = { context, base->entry != NULL ? base->entry : &blank, rewiring, NULL };
  if (rewiring == NULL || !vc_rewiring_choose (rewiring, job.entry->name, job.entry->also, error)
      || !vc_entry_repin (&job, error))
    return NULL;

  g_autoptr (GPtrArray) named = vc_deps_named (rewiring->deps, name, error);
  if (named == NULL)
    return NULL;
  base->declaration = named->pdata[0];
  base->parent = vc_tree_ref (vc_overlay_tree (overlay));
  base->scope = vc_entry_scope (&job, base->declaration, &base->upstream);
  if (base->entry == NULL)
    base->scope.name = base->name = g_strdup (name);
  if (fetch)
    {
      base->origin = vc_entry_origin (&job, base->declaration, error);
      if (base->origin == NULL)
        return NULL;
      VcOverlay *patched
          = vc_declared_patched (context, base->declaration, base->parent, base->origin, error);
      if (patched == NULL)
        return NULL;
      base->tree = vc_overlay_tree (patched);
    }
  base->deps = g_steal_pointer (&rewiring->deps);
  return g_steal_pointer (&base);
}

VcDependencyBase *
vc_dependency_base (const VcContext *context, const VcSource *source, VcTree *parent,
                    const char *name, GError **error)
{
  return open_base (context, source, parent, name, TRUE, error);
}

VcDependencyBase *
vc_dependency_locate (const VcContext *context, const VcSource *source, VcTree *parent,
                      const char *name, GError **error)
{
  return open_base (context, source, parent, name, FALSE, error);
}

void
vc_dependency_base_free (VcDependencyBase *base)
{
  g_clear_pointer (&base->deps, vc_deps_free);
  g_clear_pointer (&base->parent, vc_tree_unref);
  g_clear_pointer (&base->origin, vc_tree_unref);
  g_clear_pointer (&base->tree, vc_tree_unref);
  vc_upstream_clear (&base->upstream);
  g_free (base->name);
  g_free (base);
}
