/* Finding a source's dependencies as packages. */
#include "package/dependency-parts.h"

#include "package/base.h"

#include <string.h>

VcDependencies *
vc_dependencies_new (const VcSeries *parent, VcOverlay *overlay, GError **error)
{
  const VcPackage *source = parent->package;
  const GPtrArray *entries = source->source->dependencies;
  VcDepsOptions options = vc_declared_options (source->context, FALSE);
  /* An entry changes the build files, which must be right in every configuration. */
  options.definitions = NULL;
  options.preset = NULL;
  gboolean only_skips = entries->len > 0;
  for (guint i = 0; i < entries->len; i++)
    only_skips = only_skips && !vc_dependency_changes_tree (entries->pdata[i]);
  /* A mere `skip` is no reason to ask a registry. */
  if (only_skips && !parent->is_base && !vc_pin_is_target (parent->target))
    options.fetcher = NULL;

  VcRewiring *rewiring = vc_rewiring_new (overlay, &options, error);
  if (rewiring == NULL)
    return NULL;
  VcDependencies *dependencies = g_new (VcDependencies, 1);
  *dependencies = (VcDependencies){ .parent = parent, .rewiring = rewiring };
  return dependencies;
}

VcDependencies *
vc_dependencies_branch (const VcDependencies *dependencies, VcOverlay *overlay)
{
  VcDependencies *branch = g_new (VcDependencies, 1);
  *branch = (VcDependencies){ .parent = dependencies->parent,
                              .rewiring = vc_rewiring_branch (dependencies->rewiring, overlay) };
  return branch;
}

void
vc_dependencies_free (VcDependencies *dependencies)
{
  vc_rewiring_free (dependencies->rewiring);
  g_clear_pointer (&dependencies->changed, g_ptr_array_unref);
  g_clear_pointer (&dependencies->proven, g_hash_table_unref);
  g_free (dependencies);
}

const VcDeclaration *
vc_entry_declaration (const VcDependencies *dependencies, guint index)
{
  return dependencies->rewiring->chosen->pdata[index];
}

VcTree *
vc_entry_declarer (const VcDependencies *dependencies)
{
  return vc_overlay_tree (dependencies->rewiring->overlay);
}

void
vc_entry_say (const VcDependencies *dependencies, const VcDeclaration *declaration, VcSay level,
              const char *format, ...)
{
  if (dependencies->changed == NULL)
    return;
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  g_autofree char *line = g_strdup_printf ("%s:%u: %s: %s", declaration->file, declaration->line,
                                           declaration->name, text);
  if (level == VC_SAY_NOTICE)
    vc_say (dependencies->parent->package->context->progress, level, "%s", line);
  else
    g_ptr_array_add (dependencies->changed, g_steal_pointer (&line));
}

static VcPin *
open_pin (const VcDependencies *dependencies, const VcDeclaration *declaration, GError **error)
{
  const VcContext *context = dependencies->parent->package->context;
  VcPin upstream = { 0 };
  if (dependencies->entry != NULL)
    upstream = dependencies->entry->pin;

  /* One whose URL tells nothing shares the history of the one that the entry names. */
  g_auto (VcPin) own = vc_declared_pin (declaration);
  g_auto (VcPin) first = vc_declared_pin (vc_entry_declaration (dependencies, 0));
  if (upstream.upstream_git == NULL && own.upstream_git == NULL)
    upstream.upstream_git = first.upstream_git;

  /* --upstream may name the declaration or its entry. */
  gboolean by_entry = vc_context_clone (context, declaration->name) == NULL
                      && vc_context_clone (context, dependencies->name) != NULL;
  return vc_declared_open (context, declaration, vc_entry_declarer (dependencies),
                           by_entry ? dependencies->name : declaration->name, &upstream, error);
}

/* Several versions and variants of a source often declare the same download, which is read once. */
static void
share_files (VcPackage *source, VcPin *pin)
{
  for (guint i = 0; i < source->child_pins->len; i++)
    if (vc_pin_equal (pin, source->child_pins->pdata[i]))
      {
        vc_pin_share_files (pin, source->child_pins->pdata[i]);
        return;
      }
  g_ptr_array_add (source->child_pins, vc_pin_ref (pin));
}

VcPackage *
vc_entry_package (const VcDependencies *dependencies, guint index, GError **error)
{
  const VcDeclaration *declaration = vc_entry_declaration (dependencies, index);
  VcPackage *source = dependencies->parent->package;
  VcPin *pin = open_pin (dependencies, declaration, error);
  if (pin == NULL)
    return NULL;
  share_files (source, pin);

  VcPackage *package
      = vc_package_of_declaration (declaration, vc_entry_declarer (dependencies), pin);
  g_free (package->name);
  package->name = g_strdup (dependencies->name);
  package->source = source->source;
  package->entry = dependencies->entry;
  if (package->entry != NULL)
    package->written = package->entry->steps;
  package->parent = source;
  package->parent_moved = dependencies->parent->has_base;
  return package;
}

static gboolean
choose (VcDependencies *dependencies, const char *name, GError **error)
{
  const VcDependency *entry = vc_source_dependency (dependencies->parent->package->source, name);
  dependencies->entry = entry;
  dependencies->name = entry != NULL ? entry->name : name;
  vc_rewiring_choose_none (dependencies->rewiring);
  if (!vc_rewiring_choose (dependencies->rewiring, dependencies->name, error))
    return FALSE;
  for (char **also = entry != NULL ? entry->also : NULL; also != NULL && *also != NULL; also++)
    if (!vc_rewiring_choose (dependencies->rewiring, *also, error))
      return FALSE;
  return entry == NULL || vc_entry_repin (dependencies, error);
}

GPtrArray *
vc_dependencies_locate (VcDependencies *dependencies, const char *name, GError **error)
{
  if (!choose (dependencies, name, error))
    return NULL;
  gboolean share_one_folder = dependencies->entry != NULL && dependencies->entry->vendor != NULL;
  g_autoptr (GPtrArray) packages
      = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_package_unref);
  for (guint i = 0; i < dependencies->rewiring->chosen->len; i++)
    {
      const VcDeclaration *declaration = vc_entry_declaration (dependencies, i);
      VcPackage *first = i > 0 ? packages->pdata[0] : NULL;
      if (first != NULL && share_one_folder)
        {
          g_ptr_array_add (first->declarations, vc_declaration_ref (declaration));
          continue;
        }
      VcPackage *package = vc_entry_package (dependencies, i, error);
      if (package == NULL)
        return NULL;
      /* A forge's archive spares a clone of the same commit, and the other way round. */
      if (first != NULL && vc_declared_same_files (vc_package_declaration (first), declaration))
        vc_pin_share_files (package->pin, first->pin);
      g_ptr_array_add (packages, package);
    }
  return g_steal_pointer (&packages);
}

const GPtrArray *
vc_package_children (VcPackage *source, const char *name, GError **error)
{
  GPtrArray *children = g_hash_table_lookup (source->children, name);
  if (children != NULL)
    return children;
  vc_deps_want (source->pin->tree);
  const VcSeries *base = vc_base_series (source, error);
  if (base == NULL)
    return NULL;
  if (source->declared == NULL
      && (source->declared = vc_dependencies_new (base, base->result, error)) == NULL)
    return NULL;
  g_autoptr (VcOverlay) overlay = vc_overlay_new (vc_overlay_tree (base->result));
  g_autoptr (VcDependencies) dependencies = vc_dependencies_branch (source->declared, overlay);
  children = vc_dependencies_locate (dependencies, name, error);
  if (children != NULL)
    g_hash_table_insert (source->children, g_strdup (name), children);
  return children;
}
