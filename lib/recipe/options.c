/* Options: their values, `${...}` and `when`. */
#include "recipe/loader.h"

#include "base/error.h"
#include "recipe/range.h"

#include <string.h>
#include <sys/utsname.h>

static GHashTable *
table_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
}

static void
put (gpointer name, gpointer value, gpointer table)
{
  g_hash_table_replace (table, g_strdup (name), g_strdup (value));
}

static gboolean
is_machine (const char *name)
{
  return strcmp (name, "os") == 0 || strcmp (name, "arch") == 0;
}

/* One machine goes by several names, and a `when` that used another would fail without a word. */
static gboolean
same_value (const char *name, const char *a, const char *b)
{
  static const char *const twins[][2]
      = { { "x86_64", "amd64" }, { "aarch64", "arm64" }, { "darwin", "macos" } };
  if (!is_machine (name))
    return strcmp (a, b) == 0;
  for (gsize i = 0; i < G_N_ELEMENTS (twins); i++)
    {
      a = g_ascii_strcasecmp (a, twins[i][1]) == 0 ? twins[i][0] : a;
      b = g_ascii_strcasecmp (b, twins[i][1]) == 0 ? twins[i][0] : b;
    }
  return g_ascii_strcasecmp (a, b) == 0;
}

static void
settle (VcRecipe *recipe, const char *name, const char *usual, GHashTable *settings)
{
  const char *given = settings != NULL ? g_hash_table_lookup (settings, name) : NULL;
  put ((char *) name, (char *) (given != NULL ? given : usual), recipe->options);
  if (given != NULL)
    put ((char *) name, (char *) given, recipe->chosen);
  if (given == NULL || strcmp (given, usual) == 0 || is_machine (name))
    put ((char *) name, NULL, recipe->heeded);
}

void
vc_options_settle (VcRecipe *recipe, const VcChain *chain, GHashTable *settings)
{
  recipe->options = table_new ();
  recipe->chosen = table_new ();
  recipe->heeded = table_new ();
  struct utsname machine = { 0 };
  uname (&machine);
  g_autofree char *os = g_ascii_strdown (machine.sysname, -1);
  settle (recipe, "os", os, settings);
  settle (recipe, "arch", machine.machine, settings);
  const VcNode *defaults = vc_node_get (chain->root, "options");
  for (guint i = 0; i < vc_node_count (defaults); i++)
    settle (recipe, vc_node_key (defaults, i)->text, vc_node_item (defaults, i)->text, settings);

  recipe->has_version_option = vc_node_get (defaults, "version") != NULL;
  const VcNode *sources = vc_node_get (chain->root, "sources");
  for (guint i = 0; i < vc_node_count (sources); i++)
    {
      const char *usual = vc_node_text (vc_node_item (sources, i), "version");
      g_autofree char *name = vc_node_get (vc_node_item (sources, i), "versions") != NULL
                                  ? vc_versions_option (sources, vc_node_key (sources, i)->text)
                                  : NULL;
      if (name != NULL && usual != NULL)
        settle (recipe, name, usual, settings);
    }
}

const char *
vc_options_use (VcLoader *loader, const char *name)
{
  char *value = g_hash_table_lookup (loader->recipe->options, name);
  if (value == NULL || g_hash_table_contains (loader->source->options, name))
    return value;
  put ((char *) name, value, loader->source->options);
  if (g_hash_table_contains (loader->recipe->chosen, name))
    put ((char *) name, value, loader->source->chosen);
  return value;
}

/* The name in the `${...}` at @open, if it is one that gets filled in; else NULL. */
static char *
name_at (const VcRecipe *recipe, const char *open)
{
  gsize length = strcspn (open + 2, "${}");
  g_autofree char *name = g_strndup (open + 2, length);
  gboolean known = g_strv_contains (VC_KEYS ("version", "os", "arch"), name)
                   || (recipe != NULL && g_hash_table_contains (recipe->options, name));
  return known && open[2 + length] == '}' ? g_steal_pointer (&name) : NULL;
}

char *
vc_options_escape (const VcRecipe *recipe, const char *text)
{
  GString *escaped = g_string_new (NULL);
  for (; *text != '\0'; text++)
    {
      g_autofree char *name = g_str_has_prefix (text, "${") ? name_at (recipe, text) : NULL;
      g_string_append_c (g_string_append (escaped, name != NULL ? "$" : ""), *text);
    }
  return g_string_free (escaped, FALSE);
}

static gboolean
fill_text (VcLoader *loader, VcNode *node, const char *version, GError **error)
{
  const char *rest = node->text;
  if (strstr (rest, "${") == NULL)
    return TRUE;
  g_autoptr (GString) filled = g_string_new (NULL);
  for (const char *open; (open = strstr (rest, "${")) != NULL;)
    {
      g_autofree char *name = name_at (loader->recipe, open);
      gboolean escaped = name != NULL && open > rest && open[-1] == '$';
      const char *value = NULL;
      if (name != NULL && !escaped)
        value = version != NULL && strcmp (name, "version") == 0 ? version
                                                                 : vc_options_use (loader, name);
      g_string_append_len (filled, rest, open - rest);
      if (value == NULL)
        {
          g_string_append (filled, escaped ? "{" : "${");
          rest = open + 2;
          continue;
        }
      if ((loader->filled_bytes += strlen (value)) > VC_MAX_YAML_BYTES)
        return vc_node_fail (node, error,
                             "with ${...} filled in, the recipe is past the limit of 16 MiB");
      g_string_append (filled, value);
      put (name, NULL, loader->recipe->heeded);
      rest = strchr (open, '}') + 1;
    }
  if (strcmp (g_string_append (filled, rest)->str, node->text) != 0)
    {
      node->raw = node->text;
      node->text = g_string_free (g_steal_pointer (&filled), FALSE);
    }
  return TRUE;
}

static gboolean
fill (VcLoader *loader, VcNode *node, const VcNode *version, GError **error)
{
  const char *text = version != NULL ? version->text : NULL;
  if (g_strcmp0 (loader->moved, loader->source->name) == 0)
    text = loader->new_version;
  if (node->kind == VC_NODE_TEXT)
    return node == version || fill_text (loader, node, text, error);
  for (guint i = 0; i < node->items->len; i++)
    if (!fill (loader, node->items->pdata[i], version, error))
      return FALSE;
  return TRUE;
}

gboolean
vc_options_fill (VcLoader *loader, VcNode *node, GError **error)
{
  VcNode *version = (VcNode *) vc_node_get (node, "version");
  if (version != NULL && (version->kind != VC_NODE_TEXT || vc_node_is_null (version)))
    version = NULL;
  return (version == NULL || fill_text (loader, version, NULL, error))
         && fill (loader, node, version, error);
}

static gboolean
names_value (const char *name, const VcNode *values, const char *value)
{
  for (guint i = 0; i < vc_node_count (values); i++)
    if (same_value (name, value, vc_node_item (values, i)->text))
      return TRUE;
  return FALSE;
}

/* Does `when` take ranges under @name? */
static gboolean
is_range (const VcRecipe *recipe, const char *name)
{
  return strcmp (name, "version") == 0 && !recipe->has_version_option;
}

static gboolean
decide_range (VcLoader *loader, const VcNode *name, const VcNode *ranges, gboolean *holds,
              GError **error)
{
  const char *version = loader->source->pin.version;
  if (version == NULL && (version = vc_options_use (loader, name->text)) == NULL)
    return vc_node_fail (name, error, "`when` names a version, but the source has no `version`");
  return vc_ranges_hold (ranges, version, holds, error);
}

gboolean
vc_options_decide (VcLoader *loader, const VcNode *step, gboolean *holds, GError **error)
{
  const VcNode *when = vc_node_get (step, "when");
  const VcNode *defaults = vc_node_get (loader->chain->root, "options");
  *holds = TRUE;
  for (guint i = 0; i < vc_node_count (when); i++)
    {
      const VcNode *name = vc_node_key (when, i);
      gboolean suits = FALSE;
      if (is_range (loader->recipe, name->text))
        {
          if (!decide_range (loader, name, vc_node_item (when, i), &suits, error))
            return FALSE;
          *holds &= suits;
          continue;
        }
      const char *value = vc_options_use (loader, name->text);
      if (value == NULL)
        {
          vc_node_fail (name, error, "`when` names \"%s\", which is not under `options`",
                        name->text);
          vc_hint_nearest_key (error, name->text, loader->recipe->options);
          return FALSE;
        }
      suits = names_value (name->text, vc_node_item (when, i), value);
      *holds &= suits;
      if (!g_hash_table_contains (loader->recipe->heeded, name->text)
          && (suits
              || names_value (name->text, vc_node_item (when, i),
                              vc_node_text (defaults, name->text))))
        put (name->text, NULL, loader->recipe->heeded);
    }
  return TRUE;
}

typedef struct
{
  GHashTable *settings;
  const VcRecipe *recipe;
  GPtrArray *mixes;
  GHashTable *values; /* an option's name to the values so far, a list */
} Mixer;

/* Adds a mix with @value for each mix so far that leaves @name at its default. */
static gboolean
add_value (Mixer *mixer, const VcNode *place, const char *name, const char *value, GError **error)
{
  const char *usual = g_hash_table_lookup (mixer->recipe->options, name);
  GPtrArray *known = g_hash_table_lookup (mixer->values, name);
  if (known == NULL)
    g_hash_table_insert (mixer->values, (char *) name, known = g_ptr_array_new ());
  if (g_hash_table_contains (mixer->settings, name) || same_value (name, usual, value))
    return TRUE;
  for (guint i = 0; i < known->len; i++)
    if (same_value (name, known->pdata[i], value))
      return TRUE;
  g_ptr_array_add (known, (char *) value);

  for (guint i = 0, count = mixer->mixes->len; i < count; i++)
    if (!g_hash_table_contains (mixer->mixes->pdata[i], name))
      {
        GHashTable *mix = table_new ();
        g_hash_table_foreach (mixer->mixes->pdata[i], put, mix);
        put ((char *) name, (char *) value, mix);
        g_ptr_array_add (mixer->mixes, mix);
      }
  if (mixer->mixes->len <= VC_MAX_RECIPE_VARIANTS)
    return TRUE;
  vc_node_fail (
      place, error,
      "the versions and the values that `when` names have more mixes than the limit of %d",
      VC_MAX_RECIPE_VARIANTS);
  vc_error_hint (error, "fix some options with --set");
  return FALSE;
}

/* @owner is a source or a dependency of a recipe that has loaded. */
static gboolean
add_values (Mixer *mixer, const VcNode *owner, GError **error)
{
  const VcNode *steps = vc_node_get (owner, "steps");
  for (guint i = 0; i < vc_node_count (steps); i++)
    {
      const VcNode *when = vc_node_get (vc_node_item (steps, i), "when");
      for (guint j = 0; j < vc_node_count (when); j++)
        for (guint k = 0; k < vc_node_count (vc_node_item (when, j)); k++)
          if (!is_range (mixer->recipe, vc_node_key (when, j)->text)
              && !add_value (mixer, vc_node_key (when, j), vc_node_key (when, j)->text,
                             vc_node_item (vc_node_item (when, j), k)->text, error))
            return FALSE;
    }
  const VcNode *dependencies = vc_node_get (owner, "dependencies");
  for (guint i = 0; i < vc_node_count (dependencies); i++)
    if (!add_values (mixer, vc_node_item (dependencies, i), error))
      return FALSE;
  return TRUE;
}

/* For a patch such as ${os}.patch, adds the other machines that there is a file for. */
static gboolean
add_machines (Mixer *mixer, const VcRecipeStep *step, GError **error)
{
  static const char *const machines[][2]
      = { { "os", "linux" },   { "os", "darwin" },    { "os", "macos" },   { "os", "windows" },
          { "os", "freebsd" }, { "arch", "x86_64" },  { "arch", "amd64" }, { "arch", "aarch64" },
          { "arch", "arm64" }, { "arch", "ppc64le" }, { "arch", "s390x" }, { "arch", "riscv64" } };
  const char *written = vc_node_text (step->node, "patch");
  if (written == NULL || step->pinned || !g_str_has_suffix (step->subject, written))
    return TRUE;
  for (gsize i = 0; i < G_N_ELEMENTS (machines); i++)
    {
      const char *name = machines[i][0], *value = machines[i][1];
      /* Values are mixed freely, and a patch named for both need not be there for every pair. */
      if (!vc_recipe_step_uses (step, name)
          || (strcmp (name, "arch") == 0 && vc_recipe_step_uses (step, "os")))
        continue;
      g_autoptr (GString) path = g_string_new (written);
      guint replaced
          = g_string_replace (path, g_hash_table_lookup (mixer->recipe->options, name), value, 0);
      g_string_prepend_len (path, step->subject,
                            (gssize) (strlen (step->subject) - strlen (written)));
      if (replaced > 0 && g_file_test (path->str, G_FILE_TEST_EXISTS)
          && !add_value (mixer, step->node, name, value, error))
        return FALSE;
    }
  return TRUE;
}

GPtrArray *
vc_options_mixes (const VcRecipe *recipe, GHashTable *settings, GError **error)
{
  g_autoptr (GPtrArray) mixes
      = g_ptr_array_new_with_free_func ((GDestroyNotify) g_hash_table_unref);
  g_autoptr (GHashTable) values
      = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify) g_ptr_array_unref);
  Mixer mixer = { table_new (), recipe, mixes, values };
  if (settings != NULL)
    g_hash_table_foreach (settings, put, mixer.settings);
  g_ptr_array_add (mixes, mixer.settings);
  for (guint i = 0; i < recipe->sources->len; i++)
    {
      const VcSource *source = recipe->sources->pdata[i];
      g_autoptr (GPtrArray) steps = vc_source_all_steps (source);
      const VcNode *versions = vc_node_get (source->node, "versions");
      for (guint j = 0; j < vc_node_count (versions); j++)
        if (!add_value (&mixer, versions, source->version_option, vc_node_key (versions, j)->text,
                        error))
          return NULL;
      if (!add_values (&mixer, source->node, error))
        return NULL;
      for (guint j = 0; j < steps->len; j++)
        if (!add_machines (&mixer, steps->pdata[j], error))
          return NULL;
    }
  return g_steal_pointer (&mixes);
}
