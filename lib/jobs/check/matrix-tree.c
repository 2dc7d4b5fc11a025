#include "jobs/check/matrix.h"

#include "base/error.h"
#include "base/url.h"
#include "package/declared.h"
#include "package/versions.h"
#include "pin/target.h"

/* Takes over @failure, and makes it the row of @declaration. */
static gboolean
report_unchecked (const VcMatrix *matrix, VcColumn column, const VcDeclaration *declaration,
                  GError *failure, GError **error)
{
  vc_error_hint (&failure, "`vendorctl deps` shows why; --only NAME checks other downloads");
  column.unread = declaration;
  if (matrix->fail == NULL)
    {
      vc_error_collect (error, failure);
      return FALSE;
    }
  matrix->fail (&column, failure, matrix->data);
  g_error_free (failure);
  return TRUE;
}

/* Reports a declaration whose patches we cannot read. With no row, it would look as if it had
 * none. */
static gboolean
report_unread (const VcMatrix *matrix, VcColumn column, const VcDeclaration *declaration,
               GError **error)
{
  GError *failure = NULL;
  const char *lost = vc_declared_lost_patch (declaration);
  if (lost != NULL)
    vc_error_set_at (&failure, VC_ERROR_CONFLICT, declaration->file, declaration->line,
                     "%s is not checked, as its patch %s is in a repository that cannot be read",
                     declaration->name, lost);
  else
    vc_error_set_at (&failure, VC_ERROR_CONFLICT, declaration->file, declaration->line,
                     "%s is unresolved: the build changes it with %s, which is not understood and "
                     "was not checked",
                     declaration->name, declaration->opaque);
  return report_unchecked (matrix, column, declaration, failure, error);
}

/* Opens the TARGET @text, or the pin if that is NULL. If the project patches a module, a version
 * means the registry's, which has other patches of its own; that is what `rebase` moves to. */
static VcPin *
open_target (VcPackage *package, const char *text, GError **error)
{
  if (text == NULL)
    return vc_pin_ref (package->pin);
  if (!vc_package_takes_from_registry (package, text) || g_file_test (text, G_FILE_TEST_IS_DIR)
      || !vc_declaration_has_own_patch (vc_package_declaration (package)))
    return vc_target_open (package->pin, text, error);

  g_autoptr (GError) failure = NULL;
  VcPin *target = vc_package_open_module (package, text, &failure);
  if (target != NULL)
    return target;
  if (package->pin->upstream_git == NULL)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return NULL;
    }
  vc_say (package->context->progress, VC_SAY_NOTICE,
          "%s is taken as a ref of the upstream of %s: %s", text, package->name,
          vc_error_summary (failure));
  return vc_target_open (package->pin, text, error);
}

/* @text is the TARGET, or NULL for the pin. */
static gboolean
run_column (const VcMatrix *matrix, VcColumn column, VcPackage *package, const char *text,
            GError **error)
{
  const VcDeclaration *declaration = vc_package_declaration (package);
  g_autoptr (VcPin) target = open_target (package, text, error);
  if (target == NULL)
    return FALSE;
  column.label = target->label;
  g_auto (VcSeries) series = { .package = package, .target = target };
  gboolean is_lost = vc_declared_lost_patch (declaration) != NULL;
  if ((declaration->unread || is_lost) && !report_unread (matrix, column, declaration, error))
    return FALSE;
  return is_lost || (declaration->unread && declaration->patches->len == 0)
         || matrix->run (&column, &series, matrix->data, error);
}

/* Takes over @failure, which leaves @declaration without an answer on the TARGET @text. */
static gboolean
lose (const VcMatrix *matrix, VcColumn column, const VcDeclaration *declaration, const char *text,
      GError *failure, GError **error)
{
  g_autofree char *label = vc_url_redact (text != NULL ? text : "pin");
  column.label = label;
  column.unread = declaration;
  return vc_matrix_lose (matrix, &column, failure, error);
}

/* Runs @declaration on each of the TARGETs in @texts, or on its pin if that is NULL. @column has no
 * target yet. */
static gboolean
run_declaration (const VcMatrix *matrix, VcColumn column, const VcDeclaration *declaration,
                 VcTree *tree, const GPtrArray *texts, GError **error)
{
  GError *failure = NULL;
  VcPin *pin
      = vc_declared_open (matrix->context, declaration, tree, declaration->name, NULL, &failure);
  if (pin == NULL)
    return lose (matrix, column, declaration, NULL, failure, error);
  g_autoptr (VcPackage) package = vc_package_of_declaration (declaration, tree, pin);
  if (declaration->opaque != NULL && !declaration->unread && declaration->patches->len > 0)
    vc_say (matrix->context->progress, VC_SAY_NOTICE, "%s:%u: %s also has %s, which is not checked",
            declaration->file, declaration->line, declaration->name, declaration->opaque);

  for (; column.number < (texts != NULL ? texts->len : 1); column.number++)
    {
      const char *text = texts != NULL ? texts->pdata[column.number] : NULL;
      if (!run_column (matrix, column, package, text, &failure)
          && !lose (matrix, column, declaration, text, g_steal_pointer (&failure), error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
check_name (const VcBuildFiles *files, const char *name, GError **error)
{
  g_autoptr (GPtrArray) named = vc_build_files_named (files, name, error);
  return named != NULL;
}

static gboolean
check_names (const VcMatrix *matrix, const VcBuildFiles *files, char *const *only, GError **error)
{
  for (char *const *pair = matrix->against; pair != NULL && *pair != NULL; pair++)
    {
      g_autofree char *name = NULL;
      vc_target_split (*pair, &name);
      if (name != NULL && !check_name (files, name, error))
        return FALSE;
    }
  for (; only != NULL && *only != NULL; only++)
    if (!check_name (files, *only, error))
      return FALSE;
  return vc_build_files_check (files, error);
}

static gboolean
is_named (const VcDeps *deps, const VcDeclaration *declaration, const char *name)
{
  g_autoptr (GPtrArray) named = vc_deps_named (deps, name, NULL);
  return named != NULL && g_ptr_array_find (named, declaration, NULL);
}

/* A name that means @declaration. */
static const char *
name_of (const VcDeclaration *declaration)
{
  return declaration->shadowed ? declaration->canonical : declaration->name;
}

/* The first of @names that means @declaration, or NULL. */
static const char *
find_name (const VcDeps *deps, const VcDeclaration *declaration, char *const *names)
{
  while (*names != NULL && !is_named (deps, declaration, *names))
    names++;
  return *names;
}

/* Gives a row to each download that has patches but no known pin. @names limits them, unless NULL.
 */
static gboolean
report_unresolved (const VcMatrix *matrix, const VcDeps *deps, const char *root, char *const *names,
                   GError **error)
{
  for (guint i = 0; i < deps->unresolved->len; i++)
    {
      const VcUnresolved *entry = deps->unresolved->pdata[i];
      const VcDeclaration *download = entry->patched;
      if (download == NULL
          || (names != NULL && !g_strv_contains ((const char *const *) names, download->name)))
        continue;
      GError *failure = NULL;
      vc_error_set_at (&failure, VC_ERROR_CONFLICT, entry->file, entry->line,
                       "%s, so its patches are not checked", entry->reason);
      const VcColumn column = { .dependency = download->name,
                                .folder = root,
                                .position = deps->declarations->len + i,
                                .label = "unknown" };
      if (!report_unchecked (matrix, column, download, failure, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
vc_matrix_of_tree (const VcMatrix *matrix, const char *folder, char *const *only, GError **error)
{
  g_autoptr (VcBuildFiles) files = vc_build_files_open (matrix->context, folder, error);
  if (files == NULL || !check_names (matrix, files, only, error))
    return FALSE;
  const char *root = files->root;
  const VcDeps *deps = files->deps;

  g_autoptr (GPtrArray) names = g_ptr_array_new (), chosen = g_ptr_array_new ();
  for (guint i = 0; i < deps->declarations->len; i++)
    {
      VcDeclaration *declaration = deps->declarations->pdata[i];
      g_ptr_array_add (names, declaration->name);
      if (declaration->canonical != NULL)
        g_ptr_array_add (names, declaration->canonical);
      if (declaration->alias != NULL)
        g_ptr_array_add (names, declaration->alias);
      if (only != NULL ? find_name (deps, declaration, only) != NULL
                       : declaration->patches->len > 0 || declaration->unread)
        g_ptr_array_add (chosen, declaration);
    }
  /* A target may also use a name that picks one of several declarations. check_names has checked
   * those. */
  g_autoptr (GPtrArray) picks = g_ptr_array_new_with_free_func (g_free);
  for (char *const *pair = matrix->against; pair != NULL && *pair != NULL; pair++)
    {
      char *name;
      vc_target_split (*pair, &name);
      if (name != NULL)
        g_ptr_array_add (picks, name);
    }
  g_ptr_array_extend (names, picks, NULL, NULL);
  g_autoptr (GPtrArray) changed = g_ptr_array_new ();
  for (guint i = 0; i < chosen->len; i++)
    g_ptr_array_add (changed, (char *) name_of (chosen->pdata[i]));
  g_autoptr (GHashTable) targets = vc_matrix_targets (matrix, names, changed, error);
  if (targets == NULL)
    return FALSE;

  gboolean has_targets = g_hash_table_size (targets) > 0;
  g_autofree char **targeted = (char **) g_hash_table_get_keys_as_array (targets, NULL);
  const GPtrArray *due = has_targets ? deps->declarations : chosen;
  for (guint i = 0; i < due->len; i++)
    {
      const VcDeclaration *declaration = due->pdata[i];
      const char *name = find_name (deps, declaration, targeted);
      const GPtrArray *texts = name != NULL ? g_hash_table_lookup (targets, name) : NULL;
      const VcColumn column = { .dependency = declaration->name, .folder = root, .position = i };
      if ((texts != NULL || !has_targets)
          && !run_declaration (matrix, column, declaration, files->tree, texts, error))
        return FALSE;
    }
  if (!report_unresolved (matrix, deps, root, has_targets ? targeted : only, error))
    return FALSE;
  for (guint i = 0; !has_targets && only == NULL && i < deps->unresolved->len; i++)
    {
      const VcUnresolved *entry = deps->unresolved->pdata[i];
      if (entry->cause == VC_CAUSE_STRAY_PATCH)
        vc_say (matrix->context->progress, VC_SAY_NOTICE, "%s:%u: %s, so it is not checked",
                entry->file, entry->line, entry->reason);
    }
  if (!has_targets && deps->unresolved->len > 0)
    vc_say (matrix->context->progress, VC_SAY_NOTICE,
            "%u place%s in the build files could not be worked out; see `vendorctl deps`",
            deps->unresolved->len, deps->unresolved->len == 1 ? "" : "s");
  return TRUE;
}
