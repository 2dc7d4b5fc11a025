/* A list of steps: series expanded, `drop` and `replaces` carried out, `when` decided. */
#include "recipe/loader.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/project.h"
#include "base/url.h"
#include "patch/series-file.h"
#include "recipe/hashes.h"

#include <string.h>

/* The steps in the making. `replaces` puts several in the place of one, so they are linked. */
typedef struct
{
  VcLoader *loader;
  GQueue steps;
  GHashTable *by_name; /* a name to the links of @steps that answer to it; a gone one has no data */
  GPtrArray *taken_out; /* as in a VcRecipeStep */
} List;

static void
step_free (VcRecipeStep *step)
{
  if (step == NULL)
    return;
  g_free (step->name);
  g_free (step->subject);
  g_free (step->sha256);
  g_free (step->integrity);
  g_free (step->dir);
  g_free (step->series);
  g_free (step->from);
  g_free (step->to);
  g_free (step->fixed_by);
  g_free (step->fixed_by_in);
  g_clear_pointer (&step->taken_out, g_ptr_array_unref);
  g_free (step);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcRecipeStep, step_free)

static guint
number (const VcNode *map, const char *key, guint otherwise)
{
  const char *text = vc_node_text (map, key);
  return text != NULL ? (guint) g_ascii_strtoull (text, NULL, 10) : otherwise;
}

static char *
step_file (const VcLoader *loader, const VcNode *value)
{
  return vc_url_has_scheme (value->text)
             ? g_strdup (value->text)
             : g_canonicalize_filename (value->text,
                                        vc_chain_layer (loader->chain, value)->patch_dir);
}

/* All but the subject and the name. */
static VcRecipeStep *
step_new (const VcLoader *loader, const VcNode *node, VcStepKind kind)
{
  VcRecipeStep *step = g_new0 (VcRecipeStep, 1);
  step->kind = kind;
  step->node = node;
  step->pinned = vc_hashes_are_given (node);
  step->strip = number (node, "strip", 1);
  step->fuzz = number (node, "fuzz", 0);
  step->count = number (node, "count", 1);
  step->dir = vc_node_get (node, "dir") != NULL ? vc_loader_path (node, "dir") : g_strdup ("");
  step->to = vc_loader_path (node, "to");
  step->from = vc_loader_location (loader, node, "from");
  const VcNode *fixed_by = vc_node_get (node, "fixed_by");
  step->fixed_by = vc_node_get (fixed_by, "commit") != NULL ? vc_loader_commit (fixed_by, "commit")
                                                            : vc_loader_commit (node, "fixed_by");
  step->fixed_by_in = g_strdup (vc_node_text (fixed_by, "in"));
  return step;
}

static VcRecipeStep *
read_step (const VcLoader *loader, const VcNode *node, const VcKey *key)
{
  /* The bits of the steps' places are in the order of VcStepKind. */
  VcRecipeStep *step
      = step_new (loader, node, (VcStepKind) g_bit_nth_lsf (key->places / VC_IN_PATCH, -1));
  const VcNode *value = vc_node_get (node, key->name);
  if (step->kind == VC_STEP_PATCH || step->kind == VC_STEP_COPY)
    step->subject = step_file (loader, value);
  else if (step->kind == VC_STEP_BACKPORT)
    step->subject = vc_loader_commit (node, key->name);
  else
    step->subject = step->kind != VC_STEP_DELETE ? vc_loader_path (node, key->name) : NULL;

  if (vc_node_get (node, "name") != NULL)
    step->name = g_strdup (vc_node_text (node, "name"));
  else if (step->kind == VC_STEP_PATCH)
    step->name = vc_url_file_name (step->subject);
  else if (step->kind == VC_STEP_BACKPORT)
    step->name = g_strdup (step->subject);
  else if (step->to != NULL && *step->to == '\0')
    step->name = g_strjoin (" ", key->name, ".", NULL);
  else
    step->name = g_strjoin (" ", key->name,
                            step->to != NULL ? step->to : vc_node_item (value, 0)->text, NULL);
  return step;
}

/* What the table of keys cannot say. */
static gboolean
check_step (const VcNode *node, const VcKey *key, GError **error)
{
  const char *subject = vc_node_text (node, key->name);
  gboolean remote = subject != NULL && vc_url_has_scheme (subject);
  if (key->places == VC_IN_SERIES && remote)
    return vc_node_fail (node, error, "`series` takes a local file, not a URL");
  if ((key->places & (VC_IN_PATCH | VC_IN_COPY)) != 0 && remote && !vc_hashes_are_given (node))
    return vc_node_fail (node, error, "a `%s` from a URL needs its `sha256`, or another hash",
                         key->name);
  const VcNode *paths = vc_node_get (node, "paths");
  if (paths != NULL && vc_node_count (paths) == 0 && key->places != VC_IN_BACKPORT)
    return vc_node_fail (paths, error, "`paths` is an empty list");
  g_autofree char *to = vc_loader_path (node, "to");
  if (to != NULL && *to == '\0' && vc_hashes_are_given (node))
    return vc_node_fail (node, error, "`to` must name the file; only a folder can go to \".\"");
  if (key->places == VC_IN_BAZEL
      && !vc_node_get (node, "target") == !vc_node_get (node, "variable"))
    return vc_node_fail (node, error, "a `bazel` step needs either `target` or `variable`");
  if ((key->places & (VC_IN_BAZEL | VC_IN_CMAKE)) != 0 && !vc_node_get (node, "add")
      && !vc_node_get (node, "remove") && !vc_node_get (node, "set"))
    return vc_node_fail (node, error, "a `%s` step needs `add`, `remove` or `set`", key->name);
  const VcNode *needle = vc_node_get (node, key->places == VC_IN_APPEND ? "text" : "old");
  if (needle != NULL && *needle->text == '\0')
    {
      vc_node_fail (needle, error, "`%s` is empty", key->places == VC_IN_APPEND ? "text" : "old");
      vc_error_hint (error, "put a text that starts with # in quotes");
      return FALSE;
    }
  return TRUE;
}

static void
file_under (List *list, const char *name, GList *link)
{
  if (name == NULL)
    return;
  GPtrArray *links = g_hash_table_lookup (list->by_name, name);
  if (links == NULL)
    {
      g_hash_table_insert (list->by_name, g_strdup (name), links = g_ptr_array_new ());
      g_hash_table_add (list->loader->step_names, g_strdup (name));
    }
  g_ptr_array_add (links, link);
}

/* Puts @step before @place (NULL for the end). It answers to its name, to its file as @written, and
 * to the names of its series. */
static void
insert (List *list, GList *place, VcRecipeStep *step, const char *written)
{
  g_queue_insert_before (&list->steps, place, step);
  GList *link = place != NULL ? place->prev : list->steps.tail;
  file_under (list, step->name, link);
  file_under (list, written, link);
  file_under (list, vc_node_text (step->node, "name"), link);
  file_under (list, vc_node_text (step->node, "series"), link);
}

/* The entries of the series file at @path. One from outside the project may be any file, whose
 * lines must not be shown. So it is only taken if each entry names a file that is there. */
static GPtrArray *
parse_series (const VcLoader *loader, GBytes *text, const char *path, GError **error)
{
  if (vc_folder_holds (loader->chain->project, path))
    return vc_series_file_parse (text, path, error);
  g_autoptr (GError) problem = NULL;
  g_autoptr (GPtrArray) entries = vc_series_file_parse (text, path, &problem);
  g_autofree char *folder = g_path_get_dirname (path);
  guint line = 0;
  if (problem != NULL)
    vc_error_place (problem, &line);
  for (guint i = 0; entries != NULL && line == 0 && i < entries->len; i++)
    {
      const VcSeriesLine *entry = entries->pdata[i];
      g_autofree char *patch = g_canonicalize_filename (entry->name, folder);
      if (!g_file_test (patch, G_FILE_TEST_IS_REGULAR))
        line = entry->line;
    }
  if (entries != NULL && line == 0)
    return g_steal_pointer (&entries);
  vc_error_set_at (error, VC_ERROR_INVALID, path, line, "this does not name a patch that is there");
  vc_error_hint (error, "a series has one file name a line, then perhaps -pN and -R");
  return NULL;
}

static gboolean
insert_series (List *list, GList *place, const VcNode *node, GError **error)
{
  g_autofree char *path = step_file (list->loader, vc_node_get (node, "series"));
  g_autoptr (GBytes) text = NULL;
  if (g_file_test (path, G_FILE_TEST_IS_REGULAR))
    text = vc_read_file (path, error);
  else
    vc_node_fail (node, error, "there is no series file at %s", path);
  g_autoptr (GPtrArray) entries
      = text != NULL ? parse_series (list->loader, text, path, error) : NULL;
  if (entries == NULL)
    return FALSE;
  if ((list->loader->series_patches += entries->len) > VC_MAX_YAML_NODES)
    return vc_node_fail (node, error, "the series list more patches than the limit of %d",
                         VC_MAX_YAML_NODES);
  char *kept = g_strdup (path);
  g_ptr_array_add (list->loader->recipe->files, kept);
  if (entries->len == 0)
    g_ptr_array_add (list->loader->recipe->empty_series, kept);

  g_autofree char *folder = g_path_get_dirname (path);
  for (guint i = 0; i < entries->len; i++)
    {
      const VcSeriesLine *entry = entries->pdata[i];
      VcRecipeStep *step = step_new (list->loader, node, VC_STEP_PATCH);
      step->subject = g_canonicalize_filename (entry->name, folder);
      step->name = g_strdup (vc_path_name (step->subject));
      step->strip = entry->strip >= 0 ? (guint) entry->strip : step->strip;
      step->reverse = entry->reverse;
      step->series = g_strdup (path);
      step->series_line = entry->line;
      insert (list, place, step, entry->name);
    }
  return TRUE;
}

/* Lets @next, which may be NULL, run instead of the patches that @step ran instead of. */
static void
hand_on (const List *list, const VcRecipeStep *step, const VcRecipeStep *next)
{
  for (guint i = 0; i < list->taken_out->len; i++)
    {
      VcRecipeStep *old = list->taken_out->pdata[i];
      if (old->successor == step)
        old->successor = next;
    }
}

/* Takes over @step, which goes because of @name. @next takes its place, unless that is NULL. */
static void
retire (const List *list, VcRecipeStep *step, const VcNode *name, const VcRecipeStep *next)
{
  if (vc_node_get (step->node, "replaces") != NULL)
    hand_on (list, step, next);
  gboolean names_series = step->series != NULL
                          && (g_strcmp0 (name->text, vc_node_text (step->node, "series")) == 0
                              || g_strcmp0 (name->text, vc_node_text (step->node, "name")) == 0);
  gboolean holds;
  if (step->kind != VC_STEP_PATCH || names_series
      || !vc_options_decide (list->loader, step->node, &holds, NULL) || !holds)
    {
      step_free (step);
      return;
    }
  step->successor = next;
  g_ptr_array_add (list->taken_out, step);
}

/* Takes out the steps that answer to @name; gives the place of the first, or NULL. A `drop` does
 * not reach the steps that its own file lists, so that it can list another of the same name;
 * but that of a version does. @next, which may be NULL, is the step for that place. */
static GList *
take_out (List *list, const VcNode *name, gboolean own_too, const VcRecipeStep *next)
{
  const VcChain *chain = list->loader->chain;
  const GPtrArray *links = g_hash_table_lookup (list->by_name, name->text);
  GList *first = NULL;
  for (guint i = 0; links != NULL && i < links->len; i++)
    {
      GList *link = links->pdata[i];
      const VcRecipeStep *step = link->data;
      if (step == NULL)
        continue;
      gssize inside = vc_chain_layer (chain, step->node) - vc_chain_layer (chain, name);
      if (own_too || name->of_version || inside > 0 || (inside == 0 && step->series != NULL))
        {
          retire (list, g_steal_pointer (&link->data), name, first == NULL ? next : NULL);
          first = first != NULL ? first : link;
        }
    }
  return first;
}

/* The place of the first step that answers to @name, or NULL. */
static GList *
place_of (const List *list, const VcNode *name)
{
  const GPtrArray *links = g_hash_table_lookup (list->by_name, name->text);
  for (guint i = 0; links != NULL && i < links->len; i++)
    if (((const GList *) links->pdata[i])->data != NULL)
      return links->pdata[i];
  return NULL;
}

static gboolean
add_step (List *list, const VcNode *node, GError **error)
{
  const VcKey *key = vc_key_kind (VC_IN_STEP, node);
  const VcNode *replaces = vc_node_get (node, "replaces");
  gboolean holds;
  if (!check_step (node, key, error) || !vc_options_decide (list->loader, node, &holds, error))
    return FALSE;
  g_autoptr (VcRecipeStep) step
      = key->places != VC_IN_SERIES ? read_step (list->loader, node, key) : NULL;
  /* It takes that place even if it does not hold, so that `order` is the same in all variants. */
  GList *place = NULL;
  if (replaces != NULL)
    place = holds ? take_out (list, replaces, TRUE, step) : place_of (list, replaces);
  if (replaces != NULL && holds && place == NULL)
    {
      vc_node_fail (replaces, error, "`replaces` names \"%s\", which is no earlier step",
                    replaces->text);
      vc_hint_nearest_key (error, replaces->text, list->by_name);
      return FALSE;
    }
  /* A step that does not hold is listed all the same, so that `drop` can name it. */
  if (key->places == VC_IN_SERIES)
    return insert_series (list, place, node, holds ? error : NULL) || !holds;
  gboolean is_read = vc_hashes_read (node, &step->sha256, &step->integrity, error);
  insert (list, place, g_steal_pointer (&step), vc_node_text (node, key->name));
  return is_read;
}

static void
drop (List *list, const VcNode *owner)
{
  const VcNode *names = vc_node_get (owner, "drop");
  for (guint i = 0; i < vc_node_count (names); i++)
    if (take_out (list, vc_node_item (names, i), FALSE, NULL) != NULL)
      g_hash_table_add (list->loader->dropped, (gpointer) vc_node_item (names, i));
}

GPtrArray *
vc_steps_load (VcLoader *loader, const VcNode *owner, GError **error)
{
  g_autoptr (GHashTable) by_name
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);
  g_autoptr (GPtrArray) taken_out = g_ptr_array_new_with_free_func ((GDestroyNotify) step_free);
  List list = { loader, G_QUEUE_INIT, by_name, taken_out };
  const VcNode *nodes = vc_node_get (owner, "steps");
  gboolean fine = TRUE;
  for (guint i = 0; fine && i < vc_node_count (nodes); i++)
    fine = add_step (&list, vc_node_item (nodes, i), error);
  drop (&list, owner);
  drop (&list, loader->chain->root);

  g_autoptr (GPtrArray) steps = g_ptr_array_new_with_free_func ((GDestroyNotify) step_free);
  for (guint order = 0; !g_queue_is_empty (&list.steps); order++)
    {
      g_autoptr (VcRecipeStep) step = g_queue_pop_head (&list.steps);
      gboolean holds;
      if (step == NULL || !vc_options_decide (loader, step->node, &holds, NULL) || !holds)
        continue;
      step->order = order;
      if (step->kind == VC_STEP_COPY)
        step->taken_out = g_ptr_array_ref (taken_out);
      const VcRecipeStep *before = steps->len > 0 ? steps->pdata[steps->len - 1] : NULL;
      step->leads_series = step->series != NULL && (before == NULL || before->node != step->node);
      g_ptr_array_add (steps, g_steal_pointer (&step));
    }
  return fine ? g_steal_pointer (&steps) : NULL;
}

gboolean
vc_steps_check_drops (const VcLoader *loader, const VcNode *owner, GError **error)
{
  const VcNode *names = vc_node_get (owner, "drop");
  for (guint i = 0; i < vc_node_count (names); i++)
    {
      const VcNode *name = vc_node_item (names, i);
      if (g_hash_table_contains (loader->dropped, name))
        continue;
      vc_node_fail (name, error, "`drop` names \"%s\", which is no inherited step here",
                    name->text);
      if (!g_hash_table_contains (loader->step_names, name->text))
        vc_hint_nearest_key (error, name->text, loader->step_names);
      return FALSE;
    }
  return TRUE;
}

static gboolean
mentions (const VcNode *node, const char *variable)
{
  for (guint i = 0; node->items != NULL && i < node->items->len; i++)
    if (mentions (node->items->pdata[i], variable))
      return TRUE;
  /* After another $, it is plain text. */
  for (const char *at = node->raw; at != NULL && (at = strstr (at, variable)) != NULL; at++)
    if (at == node->raw || at[-1] != '$')
      return TRUE;
  return FALSE;
}

gboolean
vc_recipe_step_uses (const VcRecipeStep *step, const char *name)
{
  static const char *const remarks[] = { "name", "why", "when", "fixed_by", "replaces", NULL };
  g_autofree char *variable = g_strconcat ("${", name, "}", NULL);
  for (guint i = 0; i < vc_node_count (step->node); i++)
    if (!g_strv_contains (remarks, vc_node_key (step->node, i)->text)
        && mentions (vc_node_item (step->node, i), variable))
      return TRUE;
  return FALSE;
}

char *
vc_recipe_step_copy_of (const VcRecipeStep *copy, const char *file)
{
  const char *below = copy->kind == VC_STEP_COPY ? vc_path_below (file, copy->subject) : NULL;
  return below != NULL ? vc_path_join (copy->to, below) : NULL;
}

gsize
vc_compressed_ending (const char *name)
{
  static const char *const endings[] = { ".gz", ".xz", ".bz2", ".zst" };
  const char *ending = strrchr (name, '.');
  for (gsize i = 0; ending != NULL && i < G_N_ELEMENTS (endings); i++)
    if (g_ascii_strcasecmp (ending, endings[i]) == 0)
      return strlen (ending);
  return 0;
}

gboolean
vc_recipe_step_is_whole_file (const VcRecipeStep *step)
{
  return step->kind == VC_STEP_PATCH && !step->pinned && vc_compressed_ending (step->subject) == 0
         && vc_node_get (step->node, "paths") == NULL;
}
