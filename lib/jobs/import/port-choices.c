#include "jobs/import/port-choices.h"

#include <string.h>

#define MAX_MIXES 256

/* The positions of the choices that every port has. Its features follow. */
enum
{
  SYSTEM,
  PROCESSOR,
  LINKAGE,
};

typedef struct
{
  const char *folder, *name, *version;
  VcTree *tree;
  GArray *choices; /* all VcPortChoices */
  guint *values;   /* of the mix in hand */
} Prober;

#define CHOICE(array, index) (&g_array_index (array, VcPortChoice, index))

static void
clear_choice (gpointer data)
{
  g_free (((VcPortChoice *) data)->option);
}

static GArray *
choices_new (void)
{
  GArray *choices = g_array_new (FALSE, FALSE, sizeof (VcPortChoice));
  g_array_set_clear_func (choices, clear_choice);
  return choices;
}

static void
add_choice (GArray *choices, const char *option, const char *feature, const char *const *values)
{
  VcPortChoice choice = { g_strdup (option), feature, values, g_strv_length ((char **) values) };
  g_array_append_val (choices, choice);
}

static gboolean
is_default_feature (const json_t *manifest, const char *feature)
{
  const json_t *defaults = json_object_get (manifest, "default-features");
  for (gsize i = 0; i < json_array_size (defaults); i++)
    {
      const json_t *entry = json_array_get (defaults, i);
      const char *name
          = json_is_string (entry) ? json_string_value (entry) : vc_json_get_text (entry, "name");
      if (g_strcmp0 (name, feature) == 0)
        return TRUE;
    }
  return FALSE;
}

static GArray *
all_choices (json_t *manifest)
{
  static const char *const systems[] = { "linux", "darwin", "windows", NULL };
  static const char *const processors[] = { "x86_64", "aarch64", NULL };
  static const char *const linkages[] = { "static", "dynamic", NULL };
  static const char *const usually_on[] = { "on", "off", NULL };
  static const char *const usually_off[] = { "off", "on", NULL };
  GArray *choices = choices_new ();
  add_choice (choices, "os", NULL, systems);
  add_choice (choices, "arch", NULL, processors);
  add_choice (choices, "linkage", NULL, linkages);
  json_t *features = json_object_get (manifest, "features");
  for (void *at = json_object_iter (features); at != NULL;
       at = json_object_iter_next (features, at))
    {
      const char *feature = json_object_iter_key (at);
      g_autofree char *option = g_strdelimit (g_strconcat ("with_", feature, NULL), "-", '_');
      add_choice (choices, option, feature,
                  is_default_feature (manifest, feature) ? usually_on : usually_off);
    }
  return choices;
}

static const char *
value_of (const Prober *prober, guint index)
{
  return CHOICE (prober->choices, index)->values[prober->values[index]];
}

static VcPortReading *
read_mix (const Prober *prober, GError **error)
{
  /* In the order of the values of `os`. */
  static const char *const systems[][4] = {
    { "Linux", "Linux", "VCPKG_TARGET_IS_LINUX", "VCPKG_HOST_IS_LINUX" },
    { "Darwin", "Darwin", "VCPKG_TARGET_IS_OSX", "VCPKG_HOST_IS_OSX" },
    { "Windows", "", "VCPKG_TARGET_IS_WINDOWS", "VCPKG_HOST_IS_WINDOWS" },
  };
  const char *const *system = systems[prober->values[SYSTEM]];
  g_autoptr (GString) features = g_string_new ("core");
  for (guint i = LINKAGE + 1; i < prober->choices->len; i++)
    if (strcmp (value_of (prober, i), "on") == 0)
      g_string_append_printf (features, ";%s", CHOICE (prober->choices, i)->feature);

  const char *const pairs[][2] = {
    { "PORT", prober->name },
    { "VERSION", prober->version },
    { "FEATURES", features->str },
    { "CMAKE_HOST_SYSTEM_NAME", system[0] },
    { "VCPKG_CMAKE_SYSTEM_NAME", system[1] },
    { system[2], "ON" },
    { system[3], "ON" },
    { "VCPKG_TARGET_IS_APPLE", strcmp (system[0], "Darwin") == 0 ? "ON" : "OFF" },
    { "VCPKG_TARGET_ARCHITECTURE", prober->values[PROCESSOR] == 0 ? "x64" : "arm64" },
    { "VCPKG_LIBRARY_LINKAGE", value_of (prober, LINKAGE) },
    { "VCPKG_CRT_LINKAGE", "dynamic" },
  };
  g_autoptr (GHashTable) variables = g_hash_table_new (g_str_hash, g_str_equal);
  for (gsize i = 0; i < G_N_ELEMENTS (pairs); i++)
    g_hash_table_insert (variables, (char *) pairs[i][0], (char *) pairs[i][1]);
  return vc_port_read (prober->tree, prober->folder, variables, error);
}

/* A text that is the same for two mixes if their sources and patches are. */
static char *
fingerprint (const Prober *prober)
{
  g_autoptr (VcPortReading) reading = read_mix (prober, NULL);
  GString *text = g_string_new (NULL);
  for (guint s = 0; reading != NULL && s < reading->sources->len; s++)
    {
      const VcPortSource *source = reading->sources->pdata[s];
      g_string_append_printf (text, "%s\n", source->folder);
      for (guint p = 0; p < source->patches->len; p++)
        g_string_append_printf (text, " %s\n",
                                ((VcPortPatch *) source->patches->pdata[p])->location);
    }
  return g_string_free (text, FALSE);
}

static void
set_all_but_system (const Prober *prober, guint value)
{
  for (guint i = SYSTEM + 1; i < prober->choices->len; i++)
    prober->values[i] = value;
}

/* Changes one choice at a time in the mix in hand, whose fingerprint is @usual. */
static void
try_each (const Prober *prober, const char *usual, gboolean *matters)
{
  for (guint i = SYSTEM + 1; i < prober->choices->len; i++)
    {
      if (matters[i])
        continue;
      prober->values[i] ^= 1;
      g_autofree char *changed = fingerprint (prober);
      prober->values[i] ^= 1;
      matters[i] = strcmp (changed, usual) != 0;
    }
}

/* Finds the choices that matter: on each system, from the defaults and from their opposites. */
static gboolean *
find_what_matters (const Prober *prober)
{
  gboolean *matters = g_new0 (gboolean, prober->choices->len);
  g_autofree char *first = NULL;
  for (guint system = 0; system < CHOICE (prober->choices, SYSTEM)->count; system++)
    {
      prober->values[SYSTEM] = system;
      set_all_but_system (prober, 0);
      g_autofree char *usual = fingerprint (prober);
      try_each (prober, usual, matters);
      set_all_but_system (prober, 1);
      g_autofree char *opposite = fingerprint (prober);
      if (strcmp (usual, opposite) != 0)
        try_each (prober, opposite, matters);
      g_autofree char *both = g_strconcat (usual, "\n", opposite, NULL);
      if (first == NULL)
        first = g_steal_pointer (&both);
      else
        matters[SYSTEM] |= strcmp (both, first) != 0;
    }
  /* Two choices may make a difference only together, and only on one system. */
  for (guint i = SYSTEM + 1; i < prober->choices->len; i++)
    matters[SYSTEM] |= matters[i];
  prober->values[SYSTEM] = 0;
  set_all_but_system (prober, 0);
  return matters;
}

guint
vc_port_mix_value (const VcPortMixes *mixes, guint mix, guint index)
{
  for (guint i = 0; i < index; i++)
    mix /= CHOICE (mixes->choices, i)->count;
  return mix % CHOICE (mixes->choices, index)->count;
}

VcPortMixes *
vc_port_mixes_read (const char *folder, json_t *manifest, const char *version, GError **error)
{
  g_autoptr (VcTree) tree = vc_port_open (folder, error);
  if (tree == NULL)
    return NULL;
  g_autoptr (GArray) all = all_choices (manifest);
  g_autofree guint *values = g_new0 (guint, all->len);
  const Prober prober = { folder, vc_json_get_text (manifest, "name"), version, tree, all, values };
  g_autofree gboolean *matters = find_what_matters (&prober);

  g_autoptr (VcPortMixes) mixes = g_new (VcPortMixes, 1);
  *mixes = (VcPortMixes){ choices_new (),
                          g_ptr_array_new_with_free_func ((GDestroyNotify) vc_port_reading_free),
                          g_ptr_array_new_with_free_func (g_free) };
  guint count = 1;
  for (guint i = 0; i < all->len; i++)
    {
      const VcPortChoice *choice = CHOICE (all, i);
      if (matters[i] && count * choice->count > MAX_MIXES)
        {
          g_ptr_array_add (mixes->skipped, g_strdup (choice->option));
          matters[i] = FALSE;
        }
      else if (matters[i])
        {
          add_choice (mixes->choices, choice->option, choice->feature, choice->values);
          count *= choice->count;
        }
    }
  for (guint mix = 0; mix < count; mix++)
    {
      for (guint i = 0, kept = 0; i < all->len; i++)
        if (matters[i])
          values[i] = vc_port_mix_value (mixes, mix, kept++);
      VcPortReading *reading = read_mix (&prober, error);
      if (reading == NULL)
        return NULL;
      g_ptr_array_add (mixes->readings, reading);
    }
  return g_steal_pointer (&mixes);
}

void
vc_port_mixes_free (VcPortMixes *mixes)
{
  g_array_unref (mixes->choices);
  g_ptr_array_unref (mixes->readings);
  g_ptr_array_unref (mixes->skipped);
  g_free (mixes);
}
