/* Other systems' packages. The input's first byte picks the kind, and its parts are the files. */
#include "fuzz.h"

#include "base/text.h"
#include "jobs/import/import.h"
#include "jobs/import/port.h"

/* To import a port takes a dozen readings of its portfile or more, which would use up the time of
 * all other kinds. So most ports get one reading, and only one in this many is imported. */
#define PORTS_PER_IMPORT 32

typedef struct
{
  const char *given; /* to `import` */
  const char *files[6];
} Kind;

static const Kind kinds[] = {
  { "easy/e.eb", { "easy/e.eb", "easy/e.patch", "easy/checksums.json" } },
  { "port", { "port/portfile.cmake", "port/vcpkg.json", "port/e.patch" } },
  { "registry/modules/e",
    { "registry/modules/e/1.0/source.json", "registry/modules/e/metadata.json",
      "registry/bazel_registry.json" } },
  { "dsc/e.dsc", { "dsc/e.dsc" } },
  { "debian/e",
    { "debian/e/debian/changelog", "debian/e/debian/patches/series",
      "debian/e/debian/patches/e.patch", "debian/e/debian/source/format",
      "debian/e/debian/upstream/metadata" } },
};

static VcContext context = { .jobs = 1 };

int
LLVMFuzzerInitialize (G_GNUC_UNUSED int *argc, G_GNUC_UNUSED char ***argv)
{
  put_scratch_tar ("debian/e_2.4.orig.tar.gz");
  put_scratch_tar ("debian/e_2.4.orig-part.tar.gz");
  put_scratch_tar ("debian/e_2.5.orig.tar.gz");
  put_scratch_file ("registry/modules/e/1.0/MODULE.bazel", "", 0);
  put_scratch_file ("registry/modules/e/1.0/patches/e.patch", "", 0);
  put_scratch_file ("registry/modules/e/1.0/overlay/BUILD", "", 0);

  /* An easyconfig's git_config has its repository opened. */
  g_autofree char *cache = scratch_path ("cache");
  context.cache = vc_cache_new (cache);
  context.fetcher = vc_fetcher_new (&(VcFetchSettings){ .cache = context.cache, .offline = TRUE });
  return 0;
}

static void
read_port_once (const char *folder)
{
  g_autoptr (VcTree) tree = vc_port_open (folder, NULL);
  g_autoptr (GHashTable) variables = g_hash_table_new (g_str_hash, g_str_equal);
  g_hash_table_insert (variables, "VERSION", "1.0");
  g_autoptr (GError) error = NULL;
  g_autoptr (VcPortReading) reading
      = tree != NULL ? vc_port_read (tree, folder, variables, &error) : NULL;
  g_assert_true (tree == NULL || (reading == NULL) == (error != NULL));
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  Input input = { data, size };
  const Kind *kind = &kinds[take_choice (&input, G_N_ELEMENTS (kinds))];
  for (const char *const *name = kind->files; *name != NULL; name++)
    {
      g_autoptr (GBytes) part = take_part (&input);
      gsize length;
      const char *text = vc_text_of (part, &length);
      put_scratch_file (*name, text, length);
    }

  g_autofree char *path = scratch_path (kind->given), *recipe = scratch_path ("vendor.yaml");
  if (strcmp (kind->given, "port") == 0
      && vc_digest_of (data, size).bytes[0] % PORTS_PER_IMPORT != 0)
    {
      read_port_once (path);
      return 0;
    }
  g_autoptr (GError) error = NULL;
  g_autoptr (VcImport) import = vc_import_read (&context, path, recipe, &error);
  g_assert_true ((import == NULL) == (error != NULL));
  g_autoptr (VcNode) root = import != NULL ? vc_node_parse (import->text, "", NULL) : NULL;
  g_assert_true (import == NULL || vc_node_count (vc_node_get (root, "sources")) > 0);
  return 0;
}
