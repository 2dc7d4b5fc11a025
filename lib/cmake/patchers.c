/* Scripts of the project, in any language, that a download's steps run. They are not followed, but
 * their text shows whether they may patch. */
#include "base/path.h"
#include "cmake/machine.h"

#include <string.h>

#define MAX_SCRIPTS 16 /* that one script leads to */

static gboolean
matches (const char *pattern, const char *text)
{
  return g_regex_match_simple (pattern, text, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_CASELESS,
                               0);
}

static gboolean
applies_patch (const char *text)
{
  return matches ("\\.(patch|diff)(?![\\w.(-])|\\bquilt\\b"
                  "|(\\bgit|git_executable)\\b.{0,200}[ \"'](apply|am|cherry-pick)[ \"']"
                  "|(?<![\\w.-])g?patch(_executable)?[^\\w ]{0,3} +[\"']?(-[a-z-]|<)",
                  text);
}

/* Does it edit a file in place, or read one and write it back with other text? */
static gboolean
edits_file (const char *text)
{
  return matches ("\\b(g?sed|perl)\\b[^|&\\n]{0,200} [\"']?(?-i:-[nprsE]*i|--in-place)"
                  "|inplace *= *True"
                  "|file *\\( *READ\\s+(\\S+)\\s[\\s\\S]*file *\\( *WRITE\\s+\\g-1\\s",
                  text)
         || (matches ("\\.read(_text|lines)?\\(", text) && matches ("\\.(replace|sub)\\(", text)
             && matches ("\\.write(_text|lines)?\\(", text));
}

gboolean
vc_cmake_text_patches (const char *text, gboolean late)
{
  /* Most command lines have none of these words, and compiling the patterns is slow. */
  for (const char *const *word
       = VC_WORDS ("patch", ".diff", "quilt", "git", "sed", "perl", "inplace", "write");
       *word != NULL; word++)
    if (strcasestr (text, *word) != NULL)
      return applies_patch (text) || (!late && edits_file (text));
  return FALSE;
}

gboolean
vc_cmake_is_late_step (const GPtrArray *words, guint first)
{
  const char *after = vc_cmake_list_text (words, vc_cmake_list_find (words, 0, "DEPENDEES") + 1);
  return g_strv_contains (VC_WORDS ("INSTALL_COMMAND", "TEST_COMMAND"),
                          vc_cmake_list_text (words, first))
         || g_strv_contains (VC_WORDS ("build", "install", "test"), after);
}

static gboolean
has_script_suffix (const char *name)
{
  const char *dot = strrchr (name, '.');
  return dot != NULL
         && g_strv_contains (
             VC_WORDS (".sh", ".bash", ".py", ".pl", ".rb", ".cmake", ".bat", ".cmd", ".ps1"), dot);
}

/* The script at the absolute @path less its lines of comment, or NULL if there is none. */
static char *
read_script (VcMachine *m, const char *path)
{
  const char *name = vc_path_name (path);
  if (!has_script_suffix (name) && strchr (name, '.') != NULL)
    return NULL;
  g_autoptr (VcCmakeValue) text = vc_machine_written (m, path);
  if (text == NULL)
    text = vc_machine_read (m, path);
  if (text == NULL || (!has_script_suffix (name) && !g_str_has_prefix (text->text, "#!")))
    return NULL;
  g_auto (GStrv) lines = g_strsplit (text->text, "\n", -1);
  for (char **line = lines; *line != NULL; line++)
    if ((*line)[strspn (*line, " \t")] == '#')
      **line = '\0';
  return g_strjoinv ("\n", lines);
}

/* Does the script at @path seem to patch, or one beside it that it names? */
static gboolean
script_patches (VcMachine *m, const char *path, gboolean late, GHashTable *seen)
{
  if (g_hash_table_size (seen) == MAX_SCRIPTS || !g_hash_table_add (seen, g_strdup (path)))
    return FALSE;
  g_autofree char *text = read_script (m, path);
  if (text == NULL)
    return FALSE;
  if (vc_cmake_text_patches (text, late))
    return TRUE;

  g_autofree char *folder = vc_path_parent (path);
  g_auto (GStrv) words = g_strsplit_set (text, " \t\n\"'()/;", -1);
  for (char **word = words; *word != NULL; word++)
    {
      g_autofree char *other = has_script_suffix (*word) ? vc_path_join (folder, *word) : NULL;
      if (other != NULL && script_patches (m, other, late, seen))
        return TRUE;
    }
  return FALSE;
}

/* @word is a path, or a command line as `sh -c` takes. */
static gboolean
names_patcher (VcMachine *m, const char *word, gboolean late)
{
  if (*word == '-'
      || (strstr (word, VC_CMAKE_TREE) == NULL && strstr (word, VC_CMAKE_BUILD) == NULL))
    return FALSE;
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  if (*word == '/' && script_patches (m, word, late, seen))
    return TRUE;
  g_auto (GStrv) parts = g_strsplit_set (word, " \"'", -1);
  for (char **part = parts; *part != NULL; part++)
    if (**part == '/' && script_patches (m, *part, late, seen))
      return TRUE;
  return FALSE;
}

GPtrArray *
vc_machine_find_patchers (VcMachine *m, const GPtrArray *given)
{
  g_autoptr (GPtrArray) words = vc_cmake_list_new ();
  for (guint i = 0; i < given->len; i++)
    vc_cmake_list_split (words, given->pdata[i], FALSE);

  g_autoptr (GPtrArray) patchers = vc_cmake_list_new ();
  gboolean in_command = FALSE, late = vc_cmake_is_late_step (words, 0);
  for (guint i = 0; i < words->len; i++)
    {
      VcCmakeValue *word = words->pdata[i];
      if (g_str_has_suffix (word->text, "_COMMAND"))
        late = vc_cmake_is_late_step (words, i);
      if (vc_cmake_is_capitals (word->text, word->length))
        in_command = g_str_has_suffix (word->text, "COMMAND");
      else if (in_command && names_patcher (m, word->text, late))
        g_ptr_array_add (patchers, vc_cmake_value_ref (word));
    }
  return patchers->len > 0 ? g_steal_pointer (&patchers) : NULL;
}

gboolean
vc_cmake_is_patcher (const VcCmakeSighting *sighting, const char *word)
{
  const GPtrArray *patchers = sighting->patchers;
  return patchers != NULL && vc_cmake_list_find (patchers, 0, word) < patchers->len;
}
