#include "tree/gitattributes.h"

#include "base/file.h"
#include "base/parallel.h"
#include "base/path.h"
#include "tree/git-rule.h"

#include <string.h>

#define FILE_NAME ".gitattributes"
#define BLANKS " \t\r"

typedef enum
{
  TEXT,
  CRLF, /* the old name of `text` */
  EOL,
  IDENT,
  ENCODING,
  FILTER,
  DIFF,
  EXPORT_IGNORE,
  EXPORT_SUBST,
  ATTRIBUTE_COUNT,
} Attribute;

/* An attribute is one of these, or has a value. */
static const char is_set[] = "", is_unset[] = "-", is_unspecified[] = "!";

/* NULL where no line has spoken of an attribute. */
typedef struct
{
  const char *of[ATTRIBUTE_COUNT];
} Values;

/* One line of a file. */
typedef struct
{
  const char *folder;
  VcGitRule pattern;
  Values values;
} Rule;

struct VcGitAttributes
{
  GArray *rules; /* a later one overrules those before */
  GStringChunk *texts;
};

typedef struct
{
  const VcManifest *files;
  VcTree *tree;
  Values *values;    /* for each of @files */
  GArray *due;       /* the indexes of those to read */
  gboolean *altered; /* for each of those */
} Walk;

static void
read_word (GStringChunk *texts, char *word, Values *values)
{
  static const char *const names[] = { [TEXT] = "text",
                                       [CRLF] = "crlf",
                                       [EOL] = "eol",
                                       [IDENT] = "ident",
                                       [ENCODING] = "working-tree-encoding",
                                       [FILTER] = "filter",
                                       [DIFF] = "diff",
                                       [EXPORT_IGNORE] = "export-ignore",
                                       [EXPORT_SUBST] = "export-subst" };
  /* No other macro counts, since git takes them only from the top of a repository. */
  if (strcmp (word, "binary") == 0)
    values->of[TEXT] = values->of[DIFF] = is_unset;
  const char *value = is_set;
  char *equals = strchr (word, '=');
  if (equals != NULL)
    {
      *equals = '\0';
      value = g_string_chunk_insert_const (texts, equals + 1);
    }
  if (*word == '-' || *word == '!')
    value = *word++ == '-' ? is_unset : is_unspecified;
  for (Attribute attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++)
    if (strcmp (word, names[attribute]) == 0)
      values->of[attribute] = value;
}

/* The pattern that starts *@line, which may be quoted as in C. Moves *@line past it. */
static char *
take_pattern (const char **line)
{
  const char *start = *line;
  const char *end = start + 1;
  while (*start == '"' && *end != '\0' && *end != '"')
    end += *end == '\\' && end[1] != '\0' ? 2 : 1;
  if (*start != '"' || *end != '"')
    {
      *line += strcspn (start, BLANKS);
      return g_strndup (start, (gsize) (*line - start));
    }
  *line = end + 1;
  g_autofree char *quoted = g_strndup (start + 1, (gsize) (end - start - 1));
  return g_strcompress (quoted);
}

VcGitAttributes *
vc_git_attributes_new (void)
{
  VcGitAttributes *attributes = g_new (VcGitAttributes, 1);
  *attributes
      = (VcGitAttributes){ g_array_new (FALSE, FALSE, sizeof (Rule)), g_string_chunk_new (256) };
  return attributes;
}

void
vc_git_attributes_free (VcGitAttributes *attributes)
{
  g_array_unref (attributes->rules);
  g_string_chunk_free (attributes->texts);
  g_free (attributes);
}

static void
add_line (VcGitAttributes *attributes, const char *folder, const char *line)
{
  line += strspn (line, BLANKS);
  if (*line == '\0' || *line == '#' || *line == '!' || g_str_has_prefix (line, "[attr]"))
    return;
  g_autofree char *pattern = take_pattern (&line);
  g_auto (GStrv) words = g_strsplit_set (line, BLANKS, -1);
  Rule rule = { .folder = g_string_chunk_insert_const (attributes->texts, folder) };
  for (char **word = words; *word != NULL; word++)
    read_word (attributes->texts, *word, &rule.values);
  if (memcmp (&rule.values, &(Values){ 0 }, sizeof rule.values) != 0
      && vc_git_rule_init (&rule.pattern, g_string_chunk_insert (attributes->texts, pattern)))
    g_array_append_val (attributes->rules, rule);
}

void
vc_git_attributes_add (VcGitAttributes *attributes, const char *folder, char *const *lines)
{
  for (; *lines != NULL; lines++)
    add_line (attributes, folder, *lines);
}

/* Gives @values those of @rule, if that matches @path. */
static void
apply_rule (const Rule *rule, const char *path, gboolean is_folder, Values *values)
{
  const char *inside = vc_path_below (path, rule->folder);
  if (inside == NULL || *inside == '\0' || !vc_git_rule_matches (&rule->pattern, inside, is_folder))
    return;
  for (Attribute attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++)
    if (rule->values.of[attribute] != NULL)
      values->of[attribute] = rule->values.of[attribute];
}

static void
apply_to_files (const Walk *walk, const Rule *rule)
{
  guint first;
  guint count = vc_manifest_below (walk->files, rule->folder, &first);
  for (guint i = first; i < first + count; i++)
    apply_rule (rule, vc_manifest_at (walk->files, i)->path, FALSE, &walk->values[i]);
}

static int
compare_lengths (gconstpointer a, gconstpointer b)
{
  gsize left = strlen (*(const char *const *) a);
  gsize right = strlen (*(const char *const *) b);
  return (left > right) - (left < right);
}

/* The paths of the .gitattributes files. Each comes before those below it, which overrule it. */
static GPtrArray *
list_rule_files (const VcManifest *files)
{
  GPtrArray *paths = g_ptr_array_new ();
  for (guint i = 0; i < files->entries->len; i++)
    if (strcmp (vc_path_name (vc_manifest_at (files, i)->path), FILE_NAME) == 0)
      g_ptr_array_add (paths, (char *) vc_manifest_at (files, i)->path);
  g_ptr_array_sort (paths, compare_lengths);
  return paths;
}

static const char *
value_of (const Values *values, Attribute attribute)
{
  const char *value = values->of[attribute];
  return value == is_set || value == is_unset || value == is_unspecified ? NULL : value;
}

static VcGitConversion
conversion_of (const Values *values)
{
  const char *text = values->of[TEXT];
  if (text == NULL || text == is_unspecified)
    text = values->of[CRLF];
  gboolean wants_crlf = g_strcmp0 (values->of[EOL], "crlf") == 0;
  gboolean has_eol = wants_crlf || g_strcmp0 (values->of[EOL], "lf") == 0;
  gboolean guesses = g_strcmp0 (text, "auto") == 0;
  return (VcGitConversion){
    .is_text
    = text == is_set || guesses || g_strcmp0 (text, "input") == 0 || (has_eol && text != is_unset),
    .guesses = guesses,
    .wants_crlf = wants_crlf,
    .ident = values->of[IDENT] == is_set,
    .encoding = value_of (values, ENCODING),
  };
}

VcGitTraits
vc_git_attributes_of (const VcGitAttributes *attributes, const char *path, gboolean is_folder)
{
  Values values = { 0 };
  for (guint i = 0; i < attributes->rules->len; i++)
    apply_rule (&g_array_index (attributes->rules, Rule, i), path, is_folder, &values);
  return (VcGitTraits){ .conversion = conversion_of (&values),
                        .is_left_out = values.of[EXPORT_IGNORE] == is_set,
                        .is_filled_in = values.of[EXPORT_SUBST] == is_set,
                        .is_diffed = values.of[DIFF] == is_set,
                        .is_not_diffed = values.of[DIFF] == is_unset };
}

static gboolean
try_file (gsize index, gpointer data, GError **error)
{
  const Walk *walk = data;
  guint at = g_array_index (walk->due, guint, index);
  g_autoptr (VcFile) file = NULL;
  if (!vc_tree_read (walk->tree, vc_manifest_at (walk->files, at)->path, &file, error))
    return FALSE;
  VcGitConversion conversion = conversion_of (&walk->values[at]);
  walk->altered[index] = file != NULL && vc_git_alters (&conversion, file->data);
  return TRUE;
}

/* NULL if all files count, as they do once the rules have changed. */
static GHashTable *
set_of (const GPtrArray *only)
{
  if (only == NULL)
    return NULL;
  g_autoptr (GHashTable) set = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < only->len; i++)
    {
      if (strcmp (vc_path_name (only->pdata[i]), FILE_NAME) == 0)
        return NULL;
      g_hash_table_add (set, only->pdata[i]);
    }
  return g_steal_pointer (&set);
}

static void
choose_files (const Walk *walk, const GPtrArray *only, GPtrArray *filtered)
{
  g_autoptr (GHashTable) chosen = set_of (only);
  for (guint i = 0; i < walk->files->entries->len; i++)
    {
      const VcEntry *entry = vc_manifest_at (walk->files, i);
      if (entry->mode == VC_MODE_LINK || entry->size == 0
          || (chosen != NULL && !g_hash_table_contains (chosen, entry->path)))
        continue;
      VcGitConversion conversion = conversion_of (&walk->values[i]);
      if (value_of (&walk->values[i], FILTER) != NULL)
        g_ptr_array_add (filtered, (char *) entry->path);
      gboolean may_change_ends = conversion.is_text && (conversion.wants_crlf || !entry->lacks_cr);
      if ((may_change_ends || conversion.ident || conversion.encoding != NULL)
          && entry->size < VC_MAX_READ_BYTES)
        g_array_append_val (walk->due, i);
    }
}

gboolean
vc_gitattributes_apply (const VcManifest *files, VcTree *tree, const GPtrArray *only, guint jobs,
                        GPtrArray *altered, GPtrArray *filtered, GError **error)
{
  g_autoptr (GPtrArray) rule_files = list_rule_files (files);
  if (rule_files->len == 0)
    return TRUE;
  g_autoptr (VcGitAttributes) attributes = vc_git_attributes_new ();
  g_autofree Values *values = g_new0 (Values, files->entries->len);
  g_autofree gboolean *is_altered = g_new0 (gboolean, files->entries->len);
  g_autoptr (GArray) due = g_array_new (FALSE, FALSE, sizeof (guint));
  Walk walk = { files, tree, values, due, is_altered };
  for (guint i = 0; i < rule_files->len; i++)
    {
      g_autofree char *folder = vc_path_parent (rule_files->pdata[i]);
      g_auto (GStrv) lines = vc_git_rule_lines (files, tree, rule_files->pdata[i], error);
      if (lines == NULL)
        return FALSE;
      vc_git_attributes_add (attributes, folder, lines);
    }
  for (guint i = 0; i < attributes->rules->len; i++)
    apply_to_files (&walk, &g_array_index (attributes->rules, Rule, i));

  choose_files (&walk, only, filtered);
  if (!vc_parallel (due->len, jobs, try_file, &walk, error))
    return FALSE;
  for (guint i = 0; i < due->len; i++)
    if (is_altered[i])
      g_ptr_array_add (altered,
                       (char *) vc_manifest_at (files, g_array_index (due, guint, i))->path);
  return TRUE;
}
