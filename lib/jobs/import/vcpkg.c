/* A vcpkg port. Its portfile is read for each mix of choices, and the results become one recipe. */
#include "jobs/import/readers.h"

#include "base/error.h"
#include "base/path.h"
#include "jobs/import/port-choices.h"
#include "tree/folder.h"

#include <string.h>

/* A patch of one source, and the mixes that apply it. */
typedef struct
{
  const VcPortPatch *patch;
  gboolean *applied;
} Step;

typedef struct
{
  VcDraft *draft;
  const VcPortMixes *mixes;
  GHashTable *used; /* the locations of the patches that are steps, or are named as left out */
} Writer;

gboolean
vc_vcpkg_knows (const char *path)
{
  g_autofree char *folder = g_path_get_dirname (path);
  gboolean is_file
      = g_strv_contains (VC_KEYS ("portfile.cmake", "vcpkg.json"), vc_path_name (path));
  return vc_import_has (is_file ? folder : path, "portfile.cmake");
}

static const GPtrArray *
sources_of (const VcPortMixes *mixes, guint mix)
{
  return ((const VcPortReading *) mixes->readings->pdata[mix])->sources;
}

/* The one of @sources that is the same as @like, or NULL. */
static const VcPortSource *
find_source (const GPtrArray *sources, const VcPortSource *like)
{
  for (guint i = 0; i < sources->len; i++)
    {
      const VcPortSource *source = sources->pdata[i];
      if (strcmp (source->folder, like->folder) == 0
          && g_strcmp0 (source->sha512, like->sha512) == 0)
        return source;
    }
  return NULL;
}

static void
clear_step (gpointer data)
{
  g_free (((Step *) data)->applied);
}

static guint
find_step (const GArray *steps, const VcPortPatch *patch)
{
  guint index = 0;
  while (index < steps->len
         && strcmp (g_array_index (steps, Step, index).patch->location, patch->location) != 0)
    index++;
  return index;
}

/* Merges the patches of @source, which are those of @mix, into @steps. */
static void
merge_patches (const Writer *writer, GArray *steps, const VcPortSource *source, guint mix)
{
  guint next = 0;
  for (guint i = 0; i < source->patches->len; i++)
    {
      const VcPortPatch *patch = source->patches->pdata[i];
      guint index = find_step (steps, patch);
      if (index == steps->len)
        {
          Step step = { patch, g_new0 (gboolean, writer->mixes->readings->len) };
          index = next;
          g_array_insert_val (steps, index, step);
        }
      else if (index < next)
        vc_draft_leave_out (writer->draft, patch->file, patch->line,
                            "the place of %s among the patches, which is not always the same",
                            vc_path_name (patch->location));
      g_array_index (steps, Step, index).applied[mix] = TRUE;
      next = MAX (next, index + 1);
    }
}

/* The patches of all mixes that have @like, in one order. Sets @has for each of those mixes. */
static GArray *
collect_steps (const Writer *writer, const VcPortSource *like, gboolean *has)
{
  const GPtrArray *readings = writer->mixes->readings;
  GArray *steps = g_array_new (FALSE, FALSE, sizeof (Step));
  g_array_set_clear_func (steps, clear_step);
  /* The longest lists come first, since they tell the order of patches that others have apart. */
  guint longest = 0;
  for (guint mix = 0; mix < readings->len; mix++)
    {
      const VcPortSource *source = find_source (sources_of (writer->mixes, mix), like);
      has[mix] = source != NULL;
      if (source != NULL)
        longest = MAX (longest, source->patches->len);
    }
  for (guint length = longest; length > 0; length--)
    for (guint mix = 0; mix < readings->len; mix++)
      {
        const VcPortSource *source = find_source (sources_of (writer->mixes, mix), like);
        if (source != NULL && source->patches->len == length)
          merge_patches (writer, steps, source, mix);
      }
  return steps;
}

/* The values that the choice at @index has in the mixes of @set, as bits. */
static guint
values_in (const VcPortMixes *mixes, const gboolean *set, guint index)
{
  guint bits = 0;
  for (guint mix = 0; mix < mixes->readings->len; mix++)
    if (set[mix])
      bits |= 1U << vc_port_mix_value (mixes, mix, index);
  return bits;
}

/* Can a `when` pick the mixes of @applied from those of @has? It takes each choice on its own. */
static gboolean
can_be_said (const VcPortMixes *mixes, const gboolean *has, const gboolean *applied)
{
  g_autofree guint *bits = g_new (guint, mixes->choices->len + 1);
  for (guint i = 0; i < mixes->choices->len; i++)
    bits[i] = values_in (mixes, applied, i);
  for (guint mix = 0; mix < mixes->readings->len; mix++)
    {
      gboolean is_picked = has[mix];
      for (guint i = 0; i < mixes->choices->len; i++)
        is_picked &= (bits[i] >> vc_port_mix_value (mixes, mix, i)) & 1;
      if (is_picked != applied[mix])
        return FALSE;
    }
  return TRUE;
}

static void
set_condition (const Writer *writer, VcNode *step, const gboolean *has, const gboolean *applied)
{
  const VcPortMixes *mixes = writer->mixes;
  g_autoptr (VcNode) when = vc_node_new (VC_NODE_MAP);
  when->flow = TRUE;
  for (guint i = 0; i < mixes->choices->len; i++)
    {
      const VcPortChoice *choice = &g_array_index (mixes->choices, VcPortChoice, i);
      guint bits = values_in (mixes, applied, i);
      if (bits == values_in (mixes, has, i))
        continue;
      g_autoptr (VcNode) values = vc_node_new (VC_NODE_LIST);
      for (guint value = 0; value < choice->count; value++)
        if ((bits >> value) & 1)
          g_ptr_array_add (values->items, vc_node_new_text (choice->values[value]));
      vc_node_set (when, choice->option,
                   vc_node_copy (values->items->len == 1 ? vc_node_item (values, 0) : values));
      if (!g_strv_contains (VC_KEYS ("os", "arch"), choice->option))
        vc_draft_set (writer->draft->options, choice->option, choice->values[0]);
    }
  if (vc_node_count (when) > 0)
    vc_node_set (step, "when", g_steal_pointer (&when));
}

static void
add_steps (const Writer *writer, VcNode *node, const VcPortSource *source)
{
  g_autofree gboolean *has = g_new0 (gboolean, writer->mixes->readings->len);
  g_autoptr (GArray) steps = collect_steps (writer, source, has);
  for (guint i = 0; i < steps->len; i++)
    {
      const Step *step = &g_array_index (steps, Step, i);
      const VcPortPatch *patch = step->patch;
      g_hash_table_add (writer->used, patch->location);
      gboolean is_said = can_be_said (writer->mixes, has, step->applied);
      if (!is_said)
        vc_draft_leave_out (
            writer->draft, patch->file, patch->line, "%s%s, which `when` cannot say",
            step->applied[0] ? "the condition of " : "", vc_path_name (patch->location));
      if (!is_said && !step->applied[0])
        continue;
      VcNode *written = vc_draft_patch (writer->draft, "patch", patch->location, 1, 0);
      vc_draft_set (vc_draft_add_step (node, written), "sha512", patch->sha512);
      if (is_said)
        set_condition (writer, written, has, step->applied);
    }
  for (guint mix = 0; mix < writer->mixes->readings->len; mix++)
    if (!has[mix])
      vc_draft_leave_out (writer->draft, source->file, source->line,
                          "that some platforms or features do without %s", source->urls[0]);
}

/* The port's own source has its name. Another is named after the variable that holds it. */
static VcNode *
add_source (VcDraft *draft, const json_t *manifest, const char *version, const VcPortSource *source,
            gboolean is_main)
{
  g_autoptr (GRegex) filler = g_regex_new ("_?(source|src)(_?(path|dir))?_?", G_REGEX_RAW, 0, NULL);
  g_autofree char *lower = g_ascii_strdown (source->variable, -1);
  g_autofree char *role = g_regex_replace_literal (filler, lower, -1, 0, "", 0, NULL);
  g_autofree char *name = g_strjoin ("-", vc_json_get_text (manifest, "name"),
                                     is_main || *role == '\0' ? NULL : role, NULL);
  VcNode *node = vc_draft_add_source (draft, name, is_main ? version : NULL);
  g_autoptr (GPtrArray) urls = g_ptr_array_new ();
  for (char **url = source->urls; *url != NULL; url++)
    g_ptr_array_add (urls, *url);
  vc_draft_set_locations (draft, node, source->commit != NULL ? "git" : "archive", urls);
  vc_draft_set (node, "sha512", source->sha512);
  vc_draft_set (node, "commit", source->commit);
  vc_draft_set (node, "strip_prefix", source->keeps_top ? "." : NULL);
  if (source->commit != NULL)
    vc_node_set (node, "submodules", vc_node_new_plain ("false"));
  vc_draft_set (node, "license", is_main ? vc_json_get_text (manifest, "license") : NULL);
  return node;
}

/* Names what the mixes lose, and the sources that they have beyond the @chosen ones. */
static void
note_losses (const Writer *writer, const GPtrArray *chosen)
{
  const VcPortMixes *mixes = writer->mixes;
  for (guint mix = 0; mix < mixes->readings->len; mix++)
    {
      const VcPortReading *reading = mixes->readings->pdata[mix];
      for (guint i = 0; i < reading->losses->len; i++)
        {
          const VcPortLoss *loss = reading->losses->pdata[i];
          vc_draft_leave_out (writer->draft, loss->file, loss->line, "%s", loss->text);
        }
      for (guint i = 0; i < reading->sources->len; i++)
        {
          const VcPortSource *source = reading->sources->pdata[i];
          if (find_source (chosen, source) == NULL)
            vc_draft_leave_out (writer->draft, source->file, source->line,
                                "%s with any patches, which other platforms or features use",
                                source->urls[0]);
        }
    }
  for (guint i = 0; i < mixes->skipped->len; i++)
    vc_draft_leave_out (writer->draft, "vcpkg.json", 0,
                        "the option %s, which would make too many mixes: it has its default",
                        (char *) mixes->skipped->pdata[i]);
}

/* Platforms such as Android are not read, so their patches are found by their files. */
static gboolean
note_unused_patches (const Writer *writer, const char *folder, GError **error)
{
  g_autoptr (VcTree) tree = vc_folder_tree_new (folder, error);
  g_autoptr (GPtrArray) paths = tree != NULL ? vc_tree_list (tree, "", error) : NULL;
  for (guint i = 0; paths != NULL && i < paths->len; i++)
    {
      g_autofree char *path = g_build_filename (folder, paths->pdata[i], NULL);
      if ((g_str_has_suffix (path, ".patch") || g_str_has_suffix (path, ".diff"))
          && !g_hash_table_contains (writer->used, path))
        vc_draft_leave_out (writer->draft, path, 0,
                            "no source of the recipe gets this patch on Linux, macOS or Windows");
    }
  return paths != NULL;
}

static const char *
version_of (const json_t *manifest)
{
  for (const char *const *key
       = VC_KEYS ("version", "version-semver", "version-date", "version-string");
       *key != NULL; key++)
    if (vc_json_get_text (manifest, *key) != NULL)
      return vc_json_get_text (manifest, *key);
  return NULL;
}

static gboolean
has_variable (const GPtrArray *sources, guint count, const char *variable)
{
  for (guint i = 0; i < count; i++)
    if (strcmp (((VcPortSource *) sources->pdata[i])->variable, variable) == 0)
      return TRUE;
  return FALSE;
}

/* The sources of all mixes, borrowed, with the port's own first. Where mixes put different ones
 * into one variable, the earliest mix counts. */
static GPtrArray *
choose_sources (const VcPortMixes *mixes)
{
  GPtrArray *chosen = g_ptr_array_new ();
  for (guint mix = 0; mix < mixes->readings->len; mix++)
    {
      const GPtrArray *sources = sources_of (mixes, mix);
      guint earlier = chosen->len;
      for (guint i = 0; i < sources->len; i++)
        if (!has_variable (chosen, earlier, ((VcPortSource *) sources->pdata[i])->variable))
          g_ptr_array_add (chosen, sources->pdata[i]);
    }
  for (guint i = 0; i < chosen->len; i++)
    if (has_variable (chosen, i + 1, "SOURCE_PATH"))
      {
        g_ptr_array_insert (chosen, 0, g_ptr_array_remove_index (chosen, i));
        break;
      }
  return chosen;
}

static gboolean
fail_without_source (const VcPortMixes *mixes, const char *folder, GError **error)
{
  const GPtrArray *losses = ((VcPortReading *) mixes->readings->pdata[0])->losses;
  const VcPortLoss *loss = losses->len > 0 ? losses->pdata[0] : NULL;
  g_autofree char *path
      = g_build_filename (folder, loss != NULL ? loss->file : "portfile.cmake", NULL);
  if (loss == NULL)
    return vc_fail_at (error, VC_ERROR_INVALID, path, 0,
                       "it gets no source with vcpkg's own commands, and those of other ports "
                       "are known only when vcpkg runs");
  return vc_fail_at (error, VC_ERROR_INVALID, path, loss->line,
                     "its source is not known without running vcpkg: %s", loss->text);
}

gboolean
vc_vcpkg_read (VcDraft *draft, const char *path, GError **error)
{
  g_autofree char *folder
      = g_file_test (path, G_FILE_TEST_IS_DIR) ? g_strdup (path) : g_path_get_dirname (path);
  g_autofree char *file = g_build_filename (folder, "vcpkg.json", NULL);
  g_autoptr (json_t) manifest = vc_import_read_json (file, error);
  if (manifest == NULL)
    return FALSE;
  const char *version = version_of (manifest);
  if (version == NULL || vc_json_get_text (manifest, "name") == NULL)
    return vc_fail_at (error, VC_ERROR_INVALID, file, 0, "it needs a `name` and a `version`");
  g_autoptr (VcPortMixes) mixes = vc_port_mixes_read (folder, manifest, version, error);
  if (mixes == NULL)
    return FALSE;
  g_autoptr (GPtrArray) chosen = choose_sources (mixes);
  if (chosen->len == 0)
    return fail_without_source (mixes, folder, error);

  g_autoptr (GHashTable) used = g_hash_table_new (g_str_hash, g_str_equal);
  const Writer writer = { draft, mixes, used };
  for (guint i = 0; i < chosen->len; i++)
    add_steps (&writer, add_source (draft, manifest, version, chosen->pdata[i], i == 0),
               chosen->pdata[i]);
  note_losses (&writer, chosen);
  return note_unused_patches (&writer, folder, error);
}
