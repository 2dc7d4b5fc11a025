/* The `cmake` step: adds, removes and sets arguments of one call. */
#include "base/error.h"
#include "cmake/edit.h"
#include "package/steps/kinds.h"

#include <string.h>

/* The call that a step names, in the file as it is now. */
typedef struct
{
  const VcCmakeFile *file;
  const VcCmakeCall *syntax;
  gboolean is_unchanged; /* by the earlier actions of the step */
  guint leading;         /* how many of its arguments the step's `call` names */
  GStrv texts;           /* of all its arguments */
  VcEdits *edits;
} Call;

/* A value is text, or CMake code if it is written as {code: ...}. */
static const char *
text_of (const VcNode *value)
{
  return value->kind == VC_NODE_MAP ? vc_node_text (value, "code") : value->text;
}

static guint
count_values (const VcNode *values)
{
  return values != NULL && values->kind == VC_NODE_MAP ? 1 : vc_node_count (values);
}

static const VcNode *
value_at (const VcNode *values, guint index)
{
  return values->kind == VC_NODE_LIST ? vc_node_item (values, index) : values;
}

static gboolean
is_one_argument (const char *code)
{
  char *text = g_strdup_printf ("f(%s)", code);
  g_autoptr (GBytes) bytes = g_bytes_new_take (text, strlen (text));
  g_autoptr (VcCmakeFile) file = vc_cmake_parse (bytes, "", NULL);
  return file != NULL && file->count == 1 && file->calls[0].count == 1
         && file->arguments[0].span.end - file->arguments[0].span.start == strlen (code);
}

static gboolean
check_values (VcProgress *progress, const VcNode *values, gboolean written, GError **error)
{
  for (guint i = 0; i < count_values (values); i++)
    {
      const VcNode *value = value_at (values, i);
      const char *text = value->kind != VC_NODE_LIST ? text_of (value) : NULL;
      if (text == NULL
          || (value->kind == VC_NODE_MAP
              && (vc_node_count (value) != 1 || !is_one_argument (text))))
        {
          vc_node_fail (value, error, "expected text, or {code: ...} with one CMake argument");
          vc_error_hint (error, "for example {code: \"${CMAKE_DL_LIBS}\"}");
          return FALSE;
        }
      if (written && value->kind == VC_NODE_TEXT && strstr (text, "${") != NULL)
        vc_say (progress, VC_SAY_NOTICE,
                "%s:%u: %s is written as plain text; for CMake to expand it, use {code: ...}",
                value->file, value->line, text);
    }
  return TRUE;
}

/* Does the argument at @index say what writing @value would? */
static gboolean
holds (const Call *self, guint index, const VcNode *value)
{
  VcSpan span = self->syntax->arguments[index].span;
  const char *text = text_of (value);
  return strcmp (self->texts[index], text) == 0
         || (value->kind == VC_NODE_MAP && strlen (text) == span.end - span.start
             && memcmp (text, self->file->text + span.start, strlen (text)) == 0);
}

static gboolean
holds_all (const Call *self, guint first, const VcNode *values)
{
  for (guint i = 0; i < count_values (values); i++)
    if (first + i >= self->syntax->count || !holds (self, first + i, value_at (values, i)))
      return FALSE;
  return TRUE;
}

static gboolean
has_value (const Call *self, guint from, const VcNode *value)
{
  while (from < self->syntax->count && !holds (self, from, value))
    from++;
  return from < self->syntax->count;
}

static char *
spell (const VcNode *value, gboolean quoted)
{
  return value->kind == VC_NODE_MAP ? g_strdup (text_of (value))
                                    : vc_cmake_quote (value->text, quoted);
}

static gboolean
is_keyword (const char *text)
{
  return vc_cmake_is_capitals (text, strlen (text));
}

static gboolean
is_visibility (const char *text)
{
  return g_strv_contains (VC_WORDS ("PUBLIC", "PRIVATE", "INTERFACE"), text);
}

/* The index at which new values go. If the step's `call` names a section, such as PUBLIC, that is
 * the end of the section. Otherwise it is the end of the call's values. */
static guint
end_of_values (const Call *self)
{
  gboolean section = FALSE;
  for (guint i = 0; i < self->syntax->count; i++)
    if (is_visibility (self->texts[i]))
      {
        if (section && i >= self->leading)
          return i;
        section = i < self->leading;
      }
  for (guint i = 1; strcmp (self->syntax->name, "set") == 0 && i < self->syntax->count; i++)
    if (strcmp (self->texts[i], "CACHE") == 0 || strcmp (self->texts[i], "PARENT_SCOPE") == 0)
      return i;
  return self->syntax->count;
}

/* Is the argument before @index in quotes that it does not need? */
static gboolean
quotes_by_habit (const Call *self, guint index)
{
  if (index <= self->leading || self->syntax->arguments[index - 1].quoting != VC_CMAKE_QUOTED)
    return FALSE;
  g_autofree char *plain = vc_cmake_quote (self->texts[index - 1], FALSE);
  return plain[0] != '"';
}

/* Does the call have @value in a section that the first of @values opens? */
static gboolean
section_has (const Call *self, const VcNode *values, const VcNode *value)
{
  gboolean inside = FALSE;
  for (guint i = 0; i < self->syntax->count; i++)
    if (is_visibility (self->texts[i]))
      inside = holds (self, i, value_at (values, 0));
    else if (inside && holds (self, i, value))
      return TRUE;
  return FALSE;
}

/* The code to add for @values that start with a keyword, such as PRIVATE; they mean something only
 * together. NULL if the call has them already. */
static char *
spell_group (const Call *self, const VcNode *values, gboolean quoted)
{
  const char *keyword = text_of (value_at (values, 0));
  for (guint i = 0; i < self->syntax->count; i++)
    if (holds_all (self, i, values))
      return NULL;

  g_autoptr (GString) group = g_string_new (keyword);
  for (guint i = 1; i < count_values (values); i++)
    if (!section_has (self, values, value_at (values, i)))
      {
        const VcNode *value = value_at (values, i);
        g_autofree char *code = spell (value, quoted && !is_keyword (text_of (value)));
        g_string_append_printf (group, " %s", code);
      }
  return group->len > strlen (keyword) ? g_strdup (group->str) : NULL;
}

static gboolean
add_values (const Call *self, const VcNode *values, GError **error G_GNUC_UNUSED)
{
  guint count = count_values (values);
  guint end = end_of_values (self);
  gboolean quoted = quotes_by_habit (self, end);
  const char *first = text_of (value_at (values, 0));
  g_autoptr (GPtrArray) items = g_ptr_array_new_with_free_func (g_free);
  if (count > 1 && is_keyword (first)
      && (is_visibility (first) || !is_keyword (text_of (value_at (values, 1)))))
    g_ptr_array_add (items, spell_group (self, values, quoted));
  else
    for (guint i = 0; i < count; i++)
      {
        const VcNode *value = value_at (values, i);
        g_autofree char *code = spell (value, quoted && !is_keyword (text_of (value)));
        if (!has_value (self, self->leading, value)
            && !g_ptr_array_find_with_equal_func (items, code, g_str_equal, NULL))
          g_ptr_array_add (items, g_steal_pointer (&code));
      }
  g_ptr_array_add (items, NULL);
  vc_cmake_insert (self->edits, self->file, self->syntax, end, (const char **) items->pdata);
  return TRUE;
}

static gboolean
remove_values (const Call *self, const VcNode *values, GError **error)
{
  g_autofree gboolean *gone = g_new0 (gboolean, self->syntax->count + 1);
  const char *absent = NULL;
  gboolean found = FALSE;
  for (guint v = 0; v < count_values (values); v++)
    {
      const VcNode *value = value_at (values, v);
      if (has_value (self, self->leading, value))
        found = TRUE;
      else if (absent == NULL)
        absent = text_of (value);
      for (guint i = self->leading; i < self->syntax->count; i++)
        gone[i] |= holds (self, i, value);
    }
  if (absent != NULL)
    {
      VcError code = self->is_unchanged ? VC_ERROR_LOOKS_DONE : VC_ERROR_CONFLICT;
      vc_error_set_at (error, found ? VC_ERROR_PARTLY : code, self->file->path, self->syntax->line,
                       "this call has no %s to remove", absent);
      vc_hint_nearest (error, absent, (const char **) self->texts + self->leading);
      return FALSE;
    }
  vc_cmake_remove (self->edits, self->file, self->syntax, gone);
  return TRUE;
}

/* Does the argument at @index end the values of the keyword at @start? Values may be in capitals
 * too, as in `LANGUAGES C CXX`. */
static gboolean
is_next_keyword (const Call *self, guint start, guint index)
{
  const char *command = self->syntax->name, *text = self->texts[index];
  if (!vc_cmake_is_keyword (self->file, &self->syntax->arguments[index]))
    return FALSE;
  if (strcmp (command, "project") == 0)
    return g_strv_contains (VC_WORDS ("VERSION", "COMPAT_VERSION", "SPDX_LICENSE", "DESCRIPTION",
                                      "HOMEPAGE_URL", "LANGUAGES"),
                            text);
  if (is_visibility (self->texts[start]) && g_str_has_prefix (command, "target_"))
    return is_visibility (text) || strcmp (text, "FILE_SET") == 0;
  if (strcmp (command, "find_package") == 0)
    return g_str_has_prefix (text, "NO_")
           || g_strv_contains (VC_WORDS ("EXACT", "QUIET", "REQUIRED", "OPTIONAL", "MODULE",
                                         "CONFIG", "GLOBAL", "COMPONENTS", "OPTIONAL_COMPONENTS",
                                         "NAMES", "CONFIGS", "HINTS", "PATHS", "PATH_SUFFIXES",
                                         "REGISTRY_VIEW", "BYPASS_PROVIDER",
                                         "CMAKE_FIND_ROOT_PATH_BOTH", "ONLY_CMAKE_FIND_ROOT_PATH"),
                               text);
  return strcmp (text, "COMMAND") != 0;
}

/* Where the old values of the keyword at @index end. One value replaces one, unless the keyword is
 * known to take several. */
static guint
end_of_old_values (const Call *self, guint index, const VcNode *values)
{
  const char *keyword = self->texts[index];
  gboolean several = values->kind == VC_NODE_LIST
                     || g_strv_contains (VC_WORDS ("URL", "LANGUAGES", "COMPONENTS"), keyword)
                     || g_str_has_suffix (keyword, "_COMMAND")
                     || g_str_has_suffix (keyword, "_ARGS");
  guint end = several ? index + 1 : MIN (index + 2, self->syntax->count);
  while (several && end < self->syntax->count && !is_next_keyword (self, index, end))
    end++;
  return end;
}

static gboolean
set_keyword (const Call *self, const char *keyword, const VcNode *values, GError **error)
{
  const VcCmakeCall *call = self->syntax;
  guint index = call->count;
  for (guint i = 0; i < call->count; i++)
    if (strcmp (self->texts[i], keyword) == 0)
      {
        if (index < i)
          {
            vc_error_set_at (error, VC_ERROR_CONFLICT, self->file->path, call->line,
                             "this call has %s more than once", keyword);
            vc_error_hint (error, "use a `replace` step");
            return FALSE;
          }
        index = i;
      }

  guint end = index < call->count ? end_of_old_values (self, index, values) : index;
  gboolean had_values = end > index + 1;
  if (end == index + 1 + count_values (values) && holds_all (self, index + 1, values))
    return TRUE;

  g_autoptr (GPtrArray) items = g_ptr_array_new_with_free_func (g_free);
  if (index == call->count)
    g_ptr_array_add (items, vc_cmake_quote (keyword, FALSE));
  for (guint i = 0; i < count_values (values); i++)
    g_ptr_array_add (items,
                     spell (value_at (values, i),
                            had_values && call->arguments[index + 1].quoting == VC_CMAKE_QUOTED));
  if (count_values (values) == 0)
    g_ptr_array_add (items, g_strdup ("\"\""));
  g_ptr_array_add (items, NULL);

  g_autofree char *line = g_strjoinv (" ", (char **) items->pdata);
  if (had_values)
    vc_cmake_replace (self->edits, self->file, call, index + 1, end - 1,
                      (const char **) items->pdata);
  else
    vc_cmake_insert (self->edits, self->file, call, end, (const char *[]){ line, NULL });
  return TRUE;
}

static gboolean
set_values (const Call *self, const VcNode *map, GError **error)
{
  for (guint i = 0; i < vc_node_count (map); i++)
    if (!set_keyword (self, vc_node_key (map, i)->text, vc_node_item (map, i), error))
      return FALSE;
  return TRUE;
}

static GStrv
argument_texts (const VcCmakeFile *file, const VcCmakeCall *call)
{
  GStrv texts = g_new0 (char *, call->count + 1);
  for (guint i = 0; i < call->count; i++)
    texts[i] = vc_cmake_argument_text (file, &call->arguments[i]);
  return texts;
}

static gboolean
starts_with (const VcCmakeFile *file, const VcCmakeCall *call, char *const *words)
{
  if (g_ascii_strcasecmp (call->name, words[0]) != 0)
    return FALSE;
  g_auto (GStrv) texts = argument_texts (file, call);
  for (guint i = 0; words[i + 1] != NULL; i++)
    if (g_strcmp0 (texts[i], words[i + 1]) != 0)
      return FALSE;
  return TRUE;
}

static void
hint_nearest_call (const VcCmakeFile *file, char *const *words, GError **error)
{
  g_autoptr (GPtrArray) known = g_ptr_array_new_with_free_func (g_free);
  for (const VcCmakeCall *call = file->calls; call < file->calls + file->count; call++)
    if (call->count > 0 && g_ascii_strcasecmp (call->name, words[0]) == 0)
      g_ptr_array_add (known, vc_cmake_argument_text (file, call->arguments));
  g_ptr_array_add (known, NULL);
  const char *near = words[1] ? vc_text_nearest (words[1], (const char **) known->pdata) : NULL;
  if (near != NULL && strcmp (near, words[1]) != 0)
    vc_error_hint (error, "did you mean %s?", near);
  else
    vc_error_hint (error, "`call` is the command and its first arguments, as the file spells them");
}

/* The index of the one call that starts with @words. */
static gboolean
find_call (const VcCmakeFile *file, char *const *words, guint *index, GError **error)
{
  g_autoptr (GString) lines = g_string_new (NULL);
  guint found = 0;
  for (guint i = 0; i < file->count; i++)
    if (starts_with (file, &file->calls[i], words) && found++ < 10)
      {
        *index = i;
        g_string_append_printf (lines, "%s%s:%u", found > 1 ? ", " : "", file->path,
                                file->calls[i].line);
      }
  if (found == 1)
    return TRUE;

  g_autofree char *leading = g_strjoinv (" ", (char **) words + 1);
  if (found > 1)
    {
      vc_error_set (error, VC_ERROR_CONFLICT, "%u calls start with %s(%s): %s", found, words[0],
                    leading, lines->str);
      vc_error_hint (error, "give more of its arguments in `call`");
      return FALSE;
    }
  vc_error_set (error, VC_ERROR_CONFLICT, "%s: no call starts with %s(%s)", file->path, words[0],
                leading);
  hint_nearest_call (file, words, error);
  return FALSE;
}

static gboolean
load (VcStep *loaded, G_GNUC_UNUSED VcPin *pin, GError **error)
{
  VcProgress *progress = loaded->context->progress;
  const VcNode *step = loaded->node;
  g_ptr_array_add (loaded->paths, g_strdup (loaded->subject));
  const VcNode *set = vc_node_get (step, "set");
  if (vc_node_count (vc_node_get (step, "call")) == 0)
    {
      vc_node_fail (step, error, "`call` is empty");
      vc_error_hint (error, "give the command first");
      return FALSE;
    }
  for (guint i = 0; i < vc_node_count (set); i++)
    if (!check_values (progress, vc_node_item (set, i), TRUE, error))
      return FALSE;
  return check_values (progress, vc_node_get (step, "add"), TRUE, error)
         && check_values (progress, vc_node_get (step, "remove"), FALSE, error);
}

static gboolean
run (const VcStep *step, VcOverlay *overlay, G_GNUC_UNUSED VcOutcome *outcome, GError **error)
{
  static const struct
  {
    const char *key;
    gboolean (*edit) (const Call *self, const VcNode *values, GError **error);
  } actions[] = { { "set", set_values }, { "add", add_values }, { "remove", remove_values } };

  g_auto (GStrv) words = vc_node_texts (vc_node_get (step->node, "call"));
  g_autoptr (GBytes) text = vc_edit_step_read (step, overlay, error);
  if (text == NULL)
    return FALSE;

  /* Each action reads what the one before it wrote. The call keeps its index throughout. */
  g_autoptr (GBytes) original = g_bytes_ref (text);
  guint index = G_MAXUINT;
  for (gsize i = 0; i < G_N_ELEMENTS (actions); i++)
    {
      const VcNode *values = vc_node_get (step->node, actions[i].key);
      g_autoptr (VcCmakeFile) file = vc_cmake_parse (text, step->subject, error);
      if (file == NULL || (index == G_MAXUINT && !find_call (file, words, &index, error)))
        return FALSE;
      if (count_values (values) == 0)
        continue;

      g_auto (GStrv) texts = argument_texts (file, &file->calls[index]);
      g_autoptr (VcEdits) edits = vc_edits_new ();
      Call call = {
        file, &file->calls[index], g_bytes_equal (text, original), g_strv_length (words) - 1, texts,
        edits
      };
      g_clear_pointer (&text, g_bytes_unref);
      if (!actions[i].edit (&call, values, error)
          || (text = vc_edits_apply (edits, file->bytes, error)) == NULL)
        return FALSE;
    }
  return vc_overlay_write (overlay, step->subject, g_steal_pointer (&text), error);
}

/* A variable among the call's values could hold what the step removes. */
static gboolean
leaves_no_trace (const VcStep *step, const VcMergedFile *merged)
{
  g_auto (GStrv) words = vc_node_texts (vc_node_get (step->node, "call"));
  g_autoptr (VcCmakeFile) file
      = vc_cmake_parse (merged->versions[VC_MERGE_UPSTREAM]->data, merged->path, NULL);
  guint index;
  if (file == NULL || !find_call (file, words, &index, NULL))
    return FALSE;
  g_auto (GStrv) texts = argument_texts (file, &file->calls[index]);
  for (char **text = texts + g_strv_length (words) - 1; *text != NULL; text++)
    if (strstr (*text, "${") != NULL)
      return FALSE;
  return vc_edit_step_texts_are_gone (vc_node_get (step->node, "remove"),
                                      merged->versions[VC_MERGE_UPSTREAM],
                                      merged->versions[VC_MERGE_STEP]);
}

static void
append_call (GString *text, const VcCmakeFile *file, const VcCmakeCall *call)
{
  g_auto (GStrv) arguments = argument_texts (file, call);
  g_autofree char *joined = g_strjoinv (" ", arguments);
  g_string_append_printf (text, "%s(%s)", call->name, joined);
}

/* Appends the call of @step in @version of its file to @call, and those that open the blocks around
 * it to @blocks. */
static void
describe_call (const VcStep *step, const VcFile *version, GString *call, GString *blocks)
{
  g_auto (GStrv) words = vc_node_texts (vc_node_get (step->node, "call"));
  g_autoptr (VcCmakeFile) file = vc_cmake_parse (version->data, step->subject, NULL);
  guint index;
  if (file == NULL || !find_call (file, words, &index, NULL))
    return;
  append_call (call, file, &file->calls[index]);
  for (guint i = 0; i < index; i++)
    if (file->calls[i].partner > index)
      append_call (blocks, file, &file->calls[i]);
}

/* Does upstream's call differ from the base's both in its arguments and in the blocks around it? */
static gboolean
is_another_call (const VcStep *step, const VcMergedFile *file)
{
  g_autoptr (GString) old_call = g_string_new (NULL);
  g_autoptr (GString) old_blocks = g_string_new (NULL);
  g_autoptr (GString) call = g_string_new (NULL);
  g_autoptr (GString) blocks = g_string_new (NULL);
  describe_call (step, file->versions[VC_MERGE_BASE], old_call, old_blocks);
  describe_call (step, file->versions[VC_MERGE_UPSTREAM], call, blocks);
  return !g_string_equal (old_call, call) && !g_string_equal (old_blocks, blocks);
}

/* The words of `call` may now fit another call than the one that they were written for. */
static char *
find_doubt (const VcStep *step, const VcMergedFile *file, const VcChange *change)
{
  if (vc_edit_step_hit_its_lines (file, change->after, 0) && !is_another_call (step, file))
    return NULL;
  return g_strdup_printf ("%s has such a call, but not where the step's own was", change->path);
}

const VcStepClass vc_cmake_step
    = { .load = load, .run = run, .find_doubt = find_doubt, .leaves_no_trace = leaves_no_trace };
