#include "jobs/import/easyconfig.h"

#include "base/error.h"
#include "jobs/import/python.h"

#include <string.h>
#include <sys/utsname.h>

#define MAX_TEMPLATE_DEPTH 4
#define MAX_TEMPLATE_BYTES 4096

#define GITHUB "https://github.com/%(github_account)s/"
#define BITBUCKET "https://bitbucket.org/%(bitbucket_account)s/%(namelower)s/"
#define XORG "https://xorg.freedesktop.org/archive/individual/"

static const char *const constants[][2] = {
  { "APACHE_SOURCE", "https://archive.apache.org/dist/%(namelower)s" },
  { "BITBUCKET_DOWNLOADS", BITBUCKET "downloads" },
  { "BITBUCKET_SOURCE", BITBUCKET "get" },
  { "FTPGNOME_SOURCE",
    "https://ftp.gnome.org/pub/GNOME/sources/%(namelower)s/%(version_major_minor)s" },
  { "GITHUB_LOWER_RELEASE", GITHUB "%(namelower)s/releases/download/v%(version)s" },
  { "GITHUB_LOWER_SOURCE", GITHUB "%(namelower)s/archive" },
  { "GITHUB_RELEASE", GITHUB "%(name)s/releases/download/v%(version)s" },
  { "GITHUB_SOURCE", GITHUB "%(name)s/archive" },
  { "GNU_FTP_SOURCE", "https://ftp.gnu.org/gnu/%(namelower)s" },
  { "GNU_SAVANNAH_SOURCE", "https://download-mirror.savannah.gnu.org/releases/%(namelower)s" },
  { "GNU_SOURCE", "https://ftpmirror.gnu.org/gnu/%(namelower)s" },
  { "LAUNCHPAD_SOURCE",
    "https://launchpad.net/%(namelower)s/%(version_major_minor)s.x/%(version)s/+download/" },
  { "SOURCEFORGE_SOURCE", "https://download.sourceforge.net/%(namelower)s" },
  { "XORG_DATA_SOURCE", XORG "data/" },
  { "XORG_LIB_SOURCE", XORG "lib/" },
  { "XORG_PROTO_SOURCE", XORG "proto/" },
  { "XORG_UTIL_SOURCE", XORG "util/" },
  { "XORG_XCB_SOURCE", XORG "xcb/" },
  { "SHLIB_EXT", "so" },
};

/* A constant for a file's name has a start and an ending, as SOURCE_TAR_GZ has. */
static const char *const name_starts[][2] = {
  { "SOURCE", "%(name)s-%(version)s" },
  { "SOURCELOWER", "%(namelower)s-%(version)s" },
  { "VERSION", "%(version)s" },
  { "V_VERSION", "v%(version)s" },
};
static const char *const name_endings[][2] = {
  { "GTGZ", ".gtgz" },
  { "TAR", ".tar" },
  { "TAR_BZ2", ".tar.bz2" },
  { "TAR_GZ", ".tar.gz" },
  { "TAR_XZ", ".tar.xz" },
  { "TAR_Z", ".tar.Z" },
  { "TB2", ".tb2" },
  { "TBZ2", ".tbz2" },
  { "TGZ", ".tgz" },
  { "TXZ", ".txz" },
  { "XZ", ".xz" },
  { "ZIP", ".zip" },
  { "WHL", "-py2.py3-none-any.whl" },
  { "PY2_WHL", "-py2-none-any.whl" },
  { "PY3_WHL", "-py3-none-any.whl" },
};

static void
define (VcEasyconfig *file, const char *name, const char *text)
{
  vc_table_set (&file->eval, &file->eval.universe.names, g_string_chunk_insert (file->texts, name),
                vc_value_string (&file->eval, g_string_chunk_insert (file->texts, text)));
}

static void
define_constants (VcEasyconfig *file)
{
  for (gsize i = 0; i < G_N_ELEMENTS (constants); i++)
    define (file, constants[i][0], constants[i][1]);
  for (gsize s = 0; s < G_N_ELEMENTS (name_starts); s++)
    for (gsize e = 0; e < G_N_ELEMENTS (name_endings); e++)
      {
        g_autofree char *name = g_strconcat (name_starts[s][0], "_", name_endings[e][0], NULL);
        g_autofree char *text = g_strconcat (name_starts[s][1], name_endings[e][1], NULL);
        define (file, name, text);
      }

  struct utsname machine = { 0 };
  uname (&machine);
  GHashTable *settings = file->draft->context->settings;
  const char *arch = settings != NULL ? g_hash_table_lookup (settings, "arch") : NULL;
  file->arch = g_string_chunk_insert (file->texts, arch != NULL ? arch : machine.machine);
  define (file, "ARCH", file->arch);

  /* Each site has its own way to a package index, so --set gives these. */
  for (const char *const *name = vc_import_settings; *name != NULL; name++)
    {
      const char *url = settings != NULL ? g_hash_table_lookup (settings, *name) : NULL;
      if (url != NULL)
        define (file, *name, url);
      else
        vc_table_set (&file->eval, &file->eval.universe.names, *name,
                      vc_value_unknown (&file->eval, "--set %s=URL is not given", *name));
    }
}

static VcValue *
refuse_load (VcEval *eval, G_GNUC_UNUSED const char *label)
{
  return vc_value_unknown (eval, "an easyconfig loads nothing");
}

/* In an assignment, a mistake gives an unknown value, which is told where it matters. A call that
 * stands alone leaves no such trace, though it may have changed a list. */
static gboolean
is_in_lone_call (const VcExpr *block, const VcExpr *node)
{
  for (guint i = 0; i < block->count; i++)
    {
      const VcExpr *child = block->children[i];
      if (child == NULL || node->span.start < child->span.start || node->span.end > child->span.end)
        continue;
      if (block->kind == VC_EXPR_BLOCK && child->kind == VC_EXPR_CALL)
        return node->span.start == child->span.start;
      return is_in_lone_call (child, node);
    }
  return FALSE;
}

static void
note_mistake (VcEval *eval, const char *text)
{
  const VcEasyconfig *file = (VcEasyconfig *) eval;
  const VcExpr *node = eval->here.node;
  if (node != NULL && is_in_lone_call (file->script.syntax->root, node))
    vc_draft_leave_out (file->draft, file->path, node->line, "a call that needs Python: %s", text);
}

static void
skip_call (G_GNUC_UNUSED VcEval *eval, G_GNUC_UNUSED VcValue *unknown,
           G_GNUC_UNUSED const VcInvocation *call)
{
}

static gboolean
evaluate (VcEasyconfig *file, GError **error)
{
  g_autofree char *python = vc_import_read_text (file->path, error);
  if (python == NULL)
    return FALSE;
  g_autoptr (GBytes) text = vc_python_to_starlark (python);
  g_autoptr (GError) failure = NULL;
  file->script.syntax = vc_syntax_parse (text, file->path, &failure);
  if (file->script.syntax == NULL)
    {
      guint line = 0;
      vc_error_place (failure, &line);
      return vc_fail_at (error, VC_ERROR_INVALID, file->path, line,
                         "this is not Python that can be read without being run: %s",
                         failure->message);
    }
  define_constants (file);
  file->script.globals = vc_eval_scope (&file->eval, &file->eval.universe);
  file->script.home = file;
  vc_eval_script (&file->eval, &file->script);
  if (file->eval.error != NULL)
    {
      g_propagate_error (error, g_steal_pointer (&file->eval.error));
      return FALSE;
    }
  if (vc_text_count_words (text, "ARCH") > 0 || strstr (python, "%(arch)s") != NULL)
    vc_draft_leave_out (file->draft, file->path, 0, "what it does on other processors than %s",
                        file->arch);
  return TRUE;
}

VcEasyconfig *
vc_easyconfig_read (VcDraft *draft, const char *path, GError **error)
{
  static const VcHost host = { refuse_load, note_mistake, skip_call, sizeof (VcEasyconfig) };
  g_autoptr (VcEasyconfig) file = g_new0 (VcEasyconfig, 1);
  vc_eval_init (&file->eval, &host);
  file->draft = draft;
  file->path = path;
  file->texts = g_string_chunk_new (1024);
  g_autofree char *checksums = g_canonicalize_filename ("../checksums.json", path);
  if (g_file_test (checksums, G_FILE_TEST_EXISTS)
      && (file->checksums = vc_import_read_json (checksums, error)) == NULL)
    return NULL;
  return evaluate (file, error) ? g_steal_pointer (&file) : NULL;
}

void
vc_easyconfig_free (VcEasyconfig *file)
{
  vc_eval_clear (&file->eval);
  g_clear_pointer (&file->script.syntax, vc_syntax_free);
  json_decref (file->checksums);
  g_string_chunk_free (file->texts);
  g_free (file);
}

static VcValue *
unless_none (VcValue *value)
{
  return value != NULL && value->kind != VC_VALUE_NONE ? value : NULL;
}

VcValue *
vc_easy_get (const VcEasyPart *part, const char *key)
{
  VcValue *value = part->own != NULL ? vc_table_get (part->own, key) : NULL;
  if (value == NULL && part->defaults != NULL)
    value = vc_table_get (part->defaults, key);
  return unless_none (value);
}

VcValue *
vc_easy_item (const VcValue *dict, const char *key)
{
  if (dict == NULL || dict->kind != VC_VALUE_DICT)
    return NULL;
  return unless_none (vc_table_get (&dict->table, key));
}

guint
vc_easy_line (const VcValue *value)
{
  return value != NULL && value->origin.node != NULL ? value->origin.node->line : 0;
}

gboolean
vc_easy_fail (const VcEasyconfig *file, const VcValue *value, const char *wanted, GError **error)
{
  if (vc_is_unknown (value))
    return vc_fail_at (error, VC_ERROR_INVALID, file->path, vc_easy_line (value),
                       "%s is not known without running Python: %s", wanted, value->why);
  if (value == NULL)
    return vc_fail_at (error, VC_ERROR_INVALID, file->path, 0, "%s is not given", wanted);
  return vc_fail_at (error, VC_ERROR_INVALID, file->path, vc_easy_line (value),
                     "%s cannot be this %s", wanted, vc_value_type (value));
}

/* The parts of @version from @first to @last, or NULL if it has fewer. */
static char *
version_parts (const char *version, guint first, guint last)
{
  g_auto (GStrv) parts = g_strsplit (version, ".", -1);
  if (g_strv_length (parts) <= last)
    return NULL;
  g_autofree char **taken = g_new0 (char *, last - first + 2);
  memcpy (taken, parts + first, (last - first + 1) * sizeof *taken);
  return g_strjoinv (".", taken);
}

static const char *
dependency_version (VcEasyconfig *file, const char *name)
{
  for (const char *const *key = VC_KEYS ("dependencies", "builddependencies"); *key != NULL; key++)
    {
      const VcValue *list = vc_table_get (&file->script.globals->names, *key);
      for (gsize i = 0; vc_is_sequence (list) && i < list->length; i++)
        {
          const VcValue *entry = list->items[i];
          if (vc_is_sequence (entry) && entry->length >= 2
              && g_strcmp0 (vc_value_text (&file->eval, entry->items[0]), name) == 0)
            return vc_value_text (&file->eval, entry->items[1]);
        }
    }
  return NULL;
}

/* Such as %(pyshortver)s. */
static char *
dependency_template (VcEasyconfig *file, const char *key)
{
  static const char *const prefixes[][2] = {
    { "cuda", "CUDA" }, { "java", "Java" }, { "perl", "Perl" }, { "py", "Python" }, { "r", "R" },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (prefixes); i++)
    {
      const char *version = dependency_version (file, prefixes[i][1]);
      if (version == NULL || !g_str_has_prefix (key, prefixes[i][0]))
        continue;
      const char *rest = key + strlen (prefixes[i][0]);
      if (strcmp (rest, "ver") == 0)
        return g_strdup (version);
      if (strcmp (rest, "majver") == 0)
        return version_parts (version, 0, 0);
      if (strcmp (rest, "shortver") == 0)
        return version_parts (version, 0, strchr (version, '.') != NULL ? 1 : 0);
    }
  return NULL;
}

static char *
version_template (const char *version, const char *key)
{
  static const struct
  {
    const char *key;
    guint first, last;
  } ranges[] = {
    { "version_major", 0, 0 },       { "version_minor", 1, 1 },
    { "version_patch", 2, 2 },       { "version_major_minor", 0, 1 },
    { "version_minor_patch", 1, 2 }, { "version_major_minor_patch", 0, 2 },
  };
  for (gsize i = 0; version != NULL && i < G_N_ELEMENTS (ranges); i++)
    if (strcmp (key, ranges[i].key) == 0)
      return version_parts (version, ranges[i].first, ranges[i].last);
  return g_strv_contains (VC_KEYS ("version", "ext_version"), key) ? g_strdup (version) : NULL;
}

/* What %(@key)s stands for, which may hold further templates. NULL if that is not known. */
static char *
template_value (const VcEasyPart *part, const char *key)
{
  if (part->name != NULL && g_strv_contains (VC_KEYS ("name", "ext_name"), key))
    return g_strdup (part->name);
  if (part->name != NULL && strcmp (key, "namelower") == 0)
    return g_ascii_strdown (part->name, -1);
  if (part->name != NULL && strcmp (key, "nameletter") == 0)
    return g_strndup (part->name, 1);
  if (part->name != NULL && strcmp (key, "nameletterlower") == 0)
    return g_ascii_strdown (part->name, MIN (strlen (part->name), 1));
  if (strcmp (key, "arch") == 0)
    return g_strdup (part->file->arch);

  gboolean is_account = g_strv_contains (VC_KEYS ("github_account", "bitbucket_account"), key);
  if (is_account || g_strv_contains (VC_KEYS ("versionprefix", "versionsuffix"), key))
    {
      VcValue *value = vc_easy_get (part, key);
      if (value == NULL)
        value = vc_table_get (&part->file->script.globals->names, key);
      if (value == NULL)
        return g_strdup (is_account ? "%(namelower)s" : "");
      return g_strdup (vc_value_text (&part->file->eval, value));
    }
  if (strstr (key, "version") != NULL)
    return version_template (part->version, key);
  return dependency_template (part->file, key);
}

/* Appends @text with its templates filled in. Gives the key of one that is not known, or NULL. */
static char *
fill (const VcEasyPart *part, const char *text, guint depth, GString *out)
{
  for (const char *open; (open = strstr (text, "%(")) != NULL;)
    {
      const char *close = strstr (open, ")s");
      if (close == NULL)
        break;
      g_string_append_len (out, text, open - text);
      g_autofree char *key = g_strndup (open + 2, close - open - 2);
      g_autofree char *value = template_value (part, key);
      if (value == NULL || depth == MAX_TEMPLATE_DEPTH || out->len > MAX_TEMPLATE_BYTES)
        return g_steal_pointer (&key);
      char *unknown = fill (part, value, depth + 1, out);
      if (unknown != NULL)
        return unknown;
      text = close + 2;
    }
  g_string_append (out, text);
  return NULL;
}

const char *
vc_easy_text (const VcEasyPart *part, VcValue *value, const char *wanted, GError **error)
{
  VcEasyconfig *file = part->file;
  if (value == NULL || value->kind != VC_VALUE_STRING)
    {
      vc_easy_fail (file, value, wanted, error);
      return NULL;
    }
  g_autoptr (GString) text = g_string_new (NULL);
  g_autofree char *unknown = fill (part, vc_value_text (&file->eval, value), 0, text);
  if (unknown != NULL)
    return vc_fail_at_null (error, VC_ERROR_INVALID, file->path, vc_easy_line (value),
                            "%s has %%(%s)s, which is known only when EasyBuild runs", wanted,
                            unknown);
  return g_string_chunk_insert (file->texts, text->str);
}

/* What the dict @entry of the checksums has for the file @name, or NULL. */
static VcValue *
checksum_by_name (const VcEasyPart *part, const VcValue *entry, const char *name)
{
  for (VcBinding *binding = NULL;
       entry->kind == VC_VALUE_DICT && (binding = vc_table_next (&entry->table, binding)) != NULL;)
    {
      VcValue *key = vc_binding_key (&part->file->eval, binding);
      if (g_strcmp0 (vc_easy_text (part, key, "a name", NULL), name) == 0)
        return binding->value;
    }
  return NULL;
}

/* Adds the SHA-256s in @entry: one, a type with one, or a choice of several. */
static void
collect_sha256 (VcEval *eval, VcValue *entry, GPtrArray *found)
{
  gboolean is_choice = vc_is_sequence (entry);
  for (gsize i = 0; entry != NULL && i < (is_choice ? entry->length : 1); i++)
    {
      VcValue *item = is_choice ? entry->items[i] : entry;
      if (vc_is_sequence (item) && item->length == 2)
        item = item->items[1];
      const char *text = vc_value_text (eval, item);
      if (text != NULL && vc_text_is_hex (text, 64))
        g_ptr_array_add (found, (char *) text);
    }
}

const char *
vc_easy_sha256 (const VcEasyPart *part, const char *name, gsize index)
{
  VcEasyconfig *file = part->file;
  const VcValue *list = vc_easy_get (part, "checksums");
  gsize count = vc_is_sequence (list) ? list->length : 0;
  VcValue *entry = NULL;
  for (gsize i = 0; entry == NULL && i < count; i++)
    entry = checksum_by_name (part, list->items[i], name);
  if (entry == NULL && index < count)
    entry = list->items[index];

  g_autoptr (GPtrArray) found = g_ptr_array_new ();
  collect_sha256 (&file->eval, entry, found);
  if (found->len > 1)
    vc_draft_leave_out (file->draft, file->path, vc_easy_line (entry),
                        "the other checksums that %s may have", name);
  const char *hash = found->len > 0 ? found->pdata[0] : vc_json_get_text (file->checksums, name);
  return hash != NULL && vc_text_is_hex (hash, 64) ? hash : NULL;
}
