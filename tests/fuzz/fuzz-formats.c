/* The small formats. The input's first byte picks a row of the table at the end. */
#include "fuzz.h"
#include "little-memory.h"

#include "archive/archive.h"
#include "archive/extract.h"
#include "archive/landmarks.h"
#include "base/ini.h"
#include "base/path.h"
#include "base/url.h"
#include "deps/deps.h"
#include "net/forge.h"
#include "net/netrc.h"
#include "net/release-name.h"
#include "patch/mail-message.h"
#include "patch/series-file.h"
#include "pin/release-line.h"
#include "recipe/range.h"
#include "store/recording.h"
#include "tree/gitattributes.h"
#include "tree/gitignore.h"
#include "tree/overlay.h"

static VcCache *cache;
static VcFetcher *fetcher; /* offline; a Bazel lock is only read where there is one */

static void
read_netrc (Input *input)
{
  g_autofree char *text = take_text (input);
  g_autofree char *user = NULL;
  g_autofree char *password = vc_netrc_find (text, "h", &user);
  /* The name that was found must lead to the same entry. */
  g_autofree char *again = vc_netrc_find (text, "h", &user);
  g_assert_cmpstr (again, ==, password);

  g_autofree char *behind = g_strconcat ("machine h login u password p\nmachine x ", text, NULL);
  g_autofree char *first_user = NULL;
  g_autofree char *first = vc_netrc_find (behind, "H", &first_user);
  g_assert_cmpstr (first, ==, "p");
}

static void
read_ini (Input *input)
{
  g_autofree char *path = scratch_path ("pip.conf");
  put_scratch_file ("pip.conf", input->data, input->size);
  g_autofree char *dashed = vc_ini_get (path, "global", "index-url");
  g_autofree char *underlined = vc_ini_get (path, "global", "index_url");
  g_assert_cmpstr (dashed, ==, underlined);
}

/* A tree with one part of @input at each of @paths. Empty parts are left out. */
static VcOverlay *
take_files (Input *input, const char *const *paths)
{
  g_autoptr (VcTree) empty = vc_empty_tree_new ();
  VcOverlay *files = vc_overlay_new (empty);
  for (; *paths != NULL; paths++)
    {
      g_autoptr (GBytes) part = take_part (input);
      if (g_bytes_get_size (part) > 0)
        vc_overlay_write (files, *paths, g_bytes_ref (part), NULL);
    }
  return files;
}

static void
read_git_rules (Input *input)
{
  g_autofree char *name = take_text (input);
  const char *const paths[] = {
    vc_path_is_valid (name) ? name : "a/b/f.c",
    ".gitignore",
    "a/.gitignore",
    ".gitattributes",
    "a/.gitattributes",
    NULL,
  };
  g_autoptr (VcOverlay) files = take_files (input, paths);
  g_autoptr (GPtrArray) changes = vc_overlay_changes (files);
  g_autoptr (VcManifest) nothing = vc_manifest_new ();
  g_autoptr (VcManifest) manifest = vc_manifest_change (nothing, changes);
  VcTree *tree = vc_overlay_tree (files);

  g_autoptr (GPtrArray) ignored = vc_gitignored (manifest, tree, VC_STAMP_NAME, NULL);
  g_assert_cmpuint (ignored->len, <=, changes->len + 1);
  g_autoptr (GPtrArray) altered = g_ptr_array_new (), filtered = g_ptr_array_new ();
  g_assert_true (vc_gitattributes_apply (manifest, tree, NULL, 1, altered, filtered, NULL));
  for (guint i = 0; i < altered->len; i++)
    g_assert_nonnull (vc_manifest_find (manifest, altered->pdata[i]));

  const VcGitConversion all = { .is_text = TRUE, .wants_crlf = TRUE, .ident = TRUE };
  for (guint i = 0; i < changes->len; i++)
    g_string_free (vc_git_check_out (&all, ((VcChange *) changes->pdata[i])->after->data), TRUE);
}

static void
read_bazel_settings (Input *input)
{
  /* The lock is asked about an extension that cannot be run. */
  static const char *const project[][2] = {
    { "MODULE.bazel", "bazel_dep(name = 'm', version = '1')\n"
                      "use_repo(use_extension('//:e.bzl', 'e'), 'r')\n" },
    { "e.bzl", "e = module_extension(lambda ctx: fail(ctx.execute(['x']).stdout))\n" },
    { "r/modules/m/1/MODULE.bazel", "module(name = 'm', version = '1')\n" },
    { "r/modules/m/1/source.json", "{\"url\": \"https://example.org/m.zip\"}\n" },
  };
  g_autoptr (VcOverlay) files = take_files (
      input, (const char *[]){ ".bazelrc", "MODULE.bazel.lock", "more.rc", ".bazelversion", NULL });
  for (gsize i = 0; i < G_N_ELEMENTS (project); i++)
    vc_overlay_write (files, project[i][0], g_bytes_new (project[i][1], strlen (project[i][1])),
                      NULL);
  const VcDepsOptions options
      = { .fetcher = fetcher, .registries = (char *[]){ "%workspace%/r", NULL }, .jobs = 1 };
  g_autoptr (VcDeps) deps = vc_deps_new ();
  g_autoptr (GError) error = NULL;
  gboolean found = vc_deps_find_bazel (deps, vc_overlay_tree (files), &options, &error);
  g_assert_true (found == (error == NULL));
}

static void
read_presets (Input *input)
{
  g_autoptr (VcOverlay) files
      = take_files (input, (const char *[]){ "CMakePresets.json", "more.json", NULL });
  vc_overlay_write (files, "CMakeLists.txt", g_bytes_new_static ("\n", 1), NULL);
  g_autoptr (GError) error = NULL;
  g_autoptr (VcDeps) deps = vc_deps_find (
      vc_overlay_tree (files), &(VcDepsOptions){ .skip_bazel = TRUE, .preset = "p" }, &error);
  g_assert_true ((deps == NULL) == (error != NULL));
}

static void
read_message (Input *input)
{
  g_autofree char *head = take_text (input);
  g_autoptr (VcMessage) message = vc_message_parse (head);
  vc_message_complete (message, "Title");
  g_autofree char *mail = vc_message_mail (message);
  g_autoptr (VcMessage) again = vc_message_parse (mail);
  vc_message_complete (again, "Other title");
  g_assert_cmpstr (again->text, ==, message->text);
  /* A mail keeps no white space around a name, and decodes what looks encoded in it. */
  if (g_regex_match_simple ("^(?!.*=\\?)\\S(.*\\S)? <[^<>]*>$", message->author, VC_REGEX_BYTES, 0))
    g_assert_cmpstr (again->author, ==, message->author);
  g_assert_cmpstr (again->date, ==, message->date);
}

static void
read_series (Input *input)
{
  g_autoptr (GBytes) text = take_part (input);
  g_autoptr (GPtrArray) entries = vc_series_file_parse (text, "series", NULL);
  if (entries == NULL)
    return;
  g_autoptr (GPtrArray) backwards = g_ptr_array_new_with_free_func (g_free);
  for (guint i = entries->len; i-- > 0;)
    {
      const char *name = ((VcSeriesLine *) entries->pdata[i])->name;
      /* On the first line, such a name might read as a byte order mark. */
      if ((guchar) *name >= 0xef)
        return;
      g_ptr_array_add (backwards, g_canonicalize_filename (name, "/p"));
    }
  g_autoptr (GBytes) arranged = vc_series_file_arrange (text, "/p/series", backwards, NULL);
  g_autoptr (GPtrArray) again
      = arranged != NULL ? vc_series_file_parse (arranged, "again", NULL) : NULL;
  g_assert_true (arranged == NULL || (again != NULL && again->len == entries->len));
  for (guint i = 0; again != NULL && i < again->len; i++)
    {
      g_autofree char *path
          = g_canonicalize_filename (((VcSeriesLine *) again->pdata[i])->name, "/p");
      g_assert_cmpstr (path, ==, backwards->pdata[i]);
    }
}

static void
read_range (Input *input)
{
  g_autofree char *text = take_text (input), *old = take_text (input), *new = take_text (input);
  g_autoptr (VcNode) range = vc_node_new_text (text);
  gboolean holds = FALSE;
  if (!vc_ranges_hold (range, old, &holds, NULL))
    return;
  g_assert_true (holds || !vc_ranges_name (range, old));
  vc_ranges_follow (range, old, new);
  vc_node_free (vc_ranges_move (range, old, new));
  g_assert_true (vc_version_is_same (old, new) == vc_version_is_same (new, old));
}

static void
read_url (Input *input)
{
  g_autofree char *url = take_text (input), *old = take_text (input), *new = take_text (input);
  g_autofree char *shown = vc_url_redact (url), *shown_again = vc_url_redact (shown);
  g_assert_cmpstr (shown_again, ==, shown);
  g_free (vc_url_origin (url));
  g_free (vc_url_host (url));
  g_free (vc_url_file_name (url));
  g_free (vc_url_local_path (url));
  g_free (vc_version_of_folder (url));
  g_free (vc_version_dotted (old));

  g_autoptr (VcForgeUrl) forge = vc_forge_parse (url);
  g_autofree char *moved = vc_forge_url_at (url, new);
  g_assert_true (forge != NULL ? g_str_has_suffix (forge->git, ".git") : moved == NULL);
  g_autofree char *replaced = vc_version_replace (url, old, new);
  g_assert_true (strpbrk (old, "0123456789") != NULL || strcmp (replaced, url) == 0);
  vc_version_is_in (url, old);
  g_assert_true (vc_names_other_release (url, replaced) == vc_names_other_release (replaced, url));
}

/* As if the tags had been made in the order of their names. */
static VcTagOrder
order_by_name (const char *tag, const char *other, G_GNUC_UNUSED gpointer data)
{
  if (strcmp (tag, other) == 0)
    return VC_TAG_SAME;
  return strcmp (tag, other) < 0 ? VC_TAG_EARLIER : VC_TAG_LATER;
}

/* Sorting needs this. */
static void
check_order (const char *a, const char *b, const char *c)
{
  g_assert_true ((vc_version_compare (a, b) < 0) == (vc_version_compare (b, a) > 0));
  if (vc_version_compare (a, b) <= 0 && vc_version_compare (b, c) <= 0)
    g_assert_cmpint (vc_version_compare (a, c), <=, 0);
}

static void
read_tags (Input *input)
{
  g_autofree char *text = take_text (input), *version = take_text (input);
  g_auto (GStrv) names = g_strsplit (text, "\n", -1);
  for (guint i = 2; i < g_strv_length (names); i++)
    check_order (names[i - 2], names[i - 1], names[i]);
  g_ptr_array_unref (vc_tags_of_version (names, version));

  const VcTagList list = { names, (char *[]){ "engine", NULL }, order_by_name, NULL };
  g_auto (VcReleaseLine) line = vc_release_line (&list, *version != '\0' ? names[0] : NULL);
  g_assert_cmpuint (line.first_newer, <=, line.releases->len);
  for (guint i = 0; i < line.releases->len; i++)
    g_assert_true (g_strv_contains ((const char **) names, line.releases->pdata[i]));
}

static void
read_recording (Input *input)
{
  g_autoptr (json_t) json = json_loadb ((const char *) input->data, input->size, 0, NULL);
  g_autoptr (VcRecording) recording = vc_recording_parse (json);
  if (recording == NULL)
    return;
  g_autoptr (json_t) printed = vc_recording_print (recording);
  g_autoptr (VcRecording) again = vc_recording_parse (printed);
  g_autoptr (json_t) reprinted = vc_recording_print (again);
  g_assert_true (json_equal (printed, reprinted));
}

/* Whatever an archive says, its files stay inside its tree. */
static void
read_archive (Input *input)
{
  g_autofree char *path = scratch_path ("archive");
  put_scratch_file ("archive", input->data, input->size);
  g_autoptr (VcTree) tree = vc_archive_tree_new (path, NULL, NULL, 1);
  g_autoptr (GPtrArray) paths = vc_tree_list (tree, "", NULL);
  for (guint i = 0; paths != NULL && i < paths->len; i++)
    g_assert_true (vc_path_is_valid (paths->pdata[i]));
}

/* A tar file with the one file `f`, whose extract and landmarks are in the cache. */
static VcArchiveFile cached = { .name = "cached.tar", .jobs = 1 };

static gboolean
wants_nothing (G_GNUC_UNUSED VcSink *sink, G_GNUC_UNUSED const VcMember *member)
{
  return FALSE;
}

static gboolean
drop_nothing (G_GNUC_UNUSED VcSink *sink, G_GNUC_UNUSED const char *path,
              G_GNUC_UNUSED GError **error)
{
  return TRUE;
}

int
LLVMFuzzerInitialize (G_GNUC_UNUSED int *argc, G_GNUC_UNUSED char ***argv)
{
  put_scratch_tar ("cached.tar");
  cached.path = scratch_path ("cached.tar");
  cached.marks = g_byte_array_new ();
  g_assert_true (vc_archive_pass (&cached, &(VcSink){ wants_nothing, NULL, drop_nothing }, NULL));

  g_autofree char *folder = scratch_path ("cache");
  g_autoptr (GHashTable) no_files = g_hash_table_new (NULL, NULL);
  cache = vc_cache_new (folder);
  fetcher = vc_fetcher_new (&(VcFetchSettings){ .cache = cache, .offline = TRUE });
  vc_extract_save (cache, &cached, no_files);
  /* An archive this small has no marks of its own, and so would get no landmarks. */
  g_byte_array_append (cached.marks, (const guint8 *) "", 1);
  vc_landmarks_save (cache, &cached);
  return 0;
}

/* Puts @input in the place of the only record in @area. */
static void
replace_record (const char *area, const Input *input)
{
  VcDigest key = { 0 };
  g_autofree char *entry = vc_cache_entry (cache, area, &key);
  g_autofree char *folder = g_path_get_dirname (entry);
  g_autoptr (GDir) names = g_dir_open (folder, 0, NULL);
  g_assert_true (names != NULL && vc_digest_parse (g_dir_read_name (names), &key));
  g_autoptr (GBytes) record = g_bytes_new (input->data, input->size);
  vc_remove_all (folder, NULL);
  vc_cache_put_record (cache, area, &key, record);
}

static void
read_extract (Input *input)
{
  replace_record ("extract-1", input);
  VcExtract *extract = vc_extract_load (cache, &cached);
  g_assert_nonnull (extract);
  g_autoptr (GPtrArray) hollows = g_ptr_array_new_with_free_func (g_free);
  vc_extract_list_hollows (extract, VC_HOLLOW_EMPTY, hollows);
  vc_extract_free (extract);
}

static void
read_landmarks (Input *input)
{
  replace_record ("landmarks-1", input);
  g_autoptr (GBytes) content = vc_landmarks_peek (cache, &cached, "f", 0);
  g_assert_true (content == NULL || g_bytes_get_size (content) == 0);
}

/* The seeds count on this order. */
static void (*const readers[]) (Input *input) = {
  read_netrc,   read_ini,       read_git_rules, read_bazel_settings, read_presets,   read_message,
  read_series,  read_range,     read_url,       read_tags,           read_recording, read_archive,
  read_extract, read_landmarks,
};

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  Input input = { data, size };
  readers[take_choice (&input, G_N_ELEMENTS (readers))](&input);
  return 0;
}
