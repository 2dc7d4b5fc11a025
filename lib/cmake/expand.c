/* From arguments as they are written to their values. */
#include "cmake/machine.h"

#include <string.h>

typedef struct
{
  VcMachine *m;
  const char *text;
  gsize at, end;
  VcCmakeQuoting quoting;
} Reader;

static void expand_into (Reader *reader, VcCmakeValue *value, guint depth);

static void
add_written (const Reader *reader, VcCmakeValue *value, gsize start, gsize end)
{
  const VcCmakeSource *source = reader->m->place.source;
  if (source->generated != NULL)
    vc_cmake_value_add_slice (value, source->generated, start, end);
  else
    vc_cmake_value_add_text (value, reader->text + start, end - start, source->origin + start);
}

/* Takes over @found. */
static void
add_variable (const VcMachine *m, VcCmakeValue *value, VcCmakeValue *found, const char *name)
{
  if (found == NULL && vc_machine_is_affix (m, name, value))
    return;
  g_autoptr (VcCmakeValue) part = found ? found : vc_cmake_value_new_gap (VC_GAP_UNSET, name);
  vc_cmake_value_add (value, part);
}

static gboolean
take (Reader *reader, const char *word)
{
  gsize length = strlen (word);
  if (length > reader->end - reader->at || memcmp (reader->text + reader->at, word, length) != 0)
    return FALSE;
  reader->at += length;
  return TRUE;
}

static gboolean
expand_reference (Reader *reader, VcCmakeValue *value, guint depth)
{
  VcMachine *m = reader->m;
  gboolean environment = take (reader, "$ENV{");
  gboolean cached = !environment && take (reader, "$CACHE{");
  if (!environment && !cached && !take (reader, "${"))
    return FALSE;

  g_autoptr (VcCmakeValue) written = vc_cmake_value_new (environment ? "ENV{" : "");
  if (depth < VC_MAX_CMAKE_DEPTH)
    expand_into (reader, written, depth + 1);
  vc_cmake_value_add_text (written, "}", environment, 0);
  g_autoptr (VcCmakeValue) settled = vc_cmake_value_settle (written);
  g_autoptr (VcCmakeValue) name = vc_machine_refine (m, settled);

  VcCmakeValue *parameter
      = m->place.parameters != NULL ? g_hash_table_lookup (m->place.parameters, name->text) : NULL;
  add_variable (m, value,
                parameter != NULL ? vc_cmake_value_ref (parameter)
                : cached          ? vc_machine_get_in (m, m->place.cache, name->text)
                                  : vc_machine_get (m, name->text),
                name->text);
  return TRUE;
}

/* Is the current call one that fills in its own text, as string(CONFIGURE) does? */
static gboolean
is_configuring (const VcMachine *m)
{
  const VcCmakeFrame *frame = &g_array_index (m->frames, VcCmakeFrame, m->frames->len - 1);
  return vc_cmake_is_written (frame->source->file, frame->call, 0, VC_WORDS ("CONFIGURE"));
}

/* @NAME@, in a template or in a file that looks like one. */
static gboolean
expand_placeholder (Reader *reader, VcCmakeValue *value)
{
  VcMachine *m = reader->m;
  gsize end = reader->at + 1;
  while (end < reader->end && (g_ascii_isalnum (reader->text[end]) || reader->text[end] == '_'))
    end++;
  if (reader->text[reader->at] != '@' || end == reader->at + 1 || end == reader->end
      || reader->text[end] != '@' || (m->place.template == NULL && is_configuring (m)))
    return FALSE;

  g_autofree char *name = g_strndup (reader->text + reader->at + 1, end - reader->at - 1);
  VcCmakeScope *scope = m->place.scope;
  m->place.scope = m->place.template;
  add_variable (m, value, m->place.template != NULL ? vc_machine_get (m, name) : NULL, name);
  m->place.scope = scope;
  reader->at = end + 1;
  return TRUE;
}

static gboolean
is_plain (char c)
{
  return c != '$' && c != '@' && c != '\\' && c != '\r' && c != '}' && c != '\0';
}

/* Reads to the end; or, inside a reference, past its closing brace. */
static void
expand_into (Reader *reader, VcCmakeValue *value, guint depth)
{
  while (reader->at < reader->end)
    {
      gsize start = reader->at;
      while (reader->at < reader->end && is_plain (reader->text[reader->at]))
        reader->at++;
      add_written (reader, value, start, reader->at);
      if (reader->at == reader->end || (depth > 0 && take (reader, "}")))
        return;
      if (reader->quoting != VC_CMAKE_BRACKET
          && (expand_reference (reader, value, depth) || expand_placeholder (reader, value)))
        continue;

      start = reader->at;
      char c = vc_cmake_read_character (reader->text, &reader->at, reader->end, reader->quoting);
      if (c != '\0' && c == reader->text[reader->at - 1])
        add_written (reader, value, reader->at - 1, reader->at);
      else
        vc_cmake_value_add_text (value, &c, c != '\0', 0);
    }
}

VcCmakeValue *
vc_machine_configure (VcMachine *m, const VcCmakeValue *text, gboolean only_at)
{
  VcCmakeValue *result = vc_cmake_value_new ("");
  for (gsize at = 0; at < text->length; at++)
    {
      gboolean braced = !only_at && g_str_has_prefix (text->text + at, "${");
      gsize start = at + 1 + braced;
      gsize length
          = braced || text->text[at] == '@'
                ? strspn (text->text + start, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-./+")
                : 0;
      if (length == 0 || text->text[start + length] != (braced ? '}' : '@'))
        {
          vc_cmake_value_add_slice (result, text, at, at + 1);
          continue;
        }
      g_autofree char *name = g_strndup (text->text + start, length);
      g_autoptr (VcCmakeValue) value = vc_machine_get (m, name);
      /* The name of an unknown part must stay one word of the code. */
      gsize from = result->length;
      add_variable (m, result, g_steal_pointer (&value), name);
      vc_cmake_value_shield (result, from);
      at = start + length;
    }
  m->budget -= (gint64) (text->length / 4);
  return result;
}

/* May @argument hand on the options of a download, or its patch step? */
static gboolean
may_hold_options (const VcCmakeFile *file, const VcCmakeArgument *argument)
{
  if (file->text[argument->inside.start] != '$')
    return FALSE;
  g_autofree char *text = vc_cmake_argument_text (file, argument);
  return strstr (text, "ARGN") != NULL || strstr (text, "UNPARSED") != NULL
         || vc_cmake_speaks_of_patch (text);
}

/* Does this keyword come before the flags or commands of another build? */
static gboolean
is_for_a_build (const VcCmakeFile *file, const VcCmakeCall *call, guint index)
{
  return vc_cmake_is_written (file, call, index,
                              VC_WORDS ("CMAKE_ARGS", "CMAKE_CACHE_ARGS", "OPTIONS",
                                        "CONFIGURE_COMMAND", "BUILD_COMMAND", "INSTALL_COMMAND",
                                        "BUILD_BYPRODUCTS", "INSTALL_DIR", "DEPENDS"));
}

GPtrArray *
vc_machine_expand (VcMachine *m, const VcCmakeCall *call, GPtrArray *written)
{
  GPtrArray *values = vc_cmake_list_new ();
  gboolean blurred = m->blurred, for_a_build = FALSE;
  for (guint i = 0; i < call->count && m->budget >= 0; i++)
    {
      const VcCmakeArgument *argument = &call->arguments[i];
      /* Flags vary the most and matter the least, so they must not use up the passes. */
      if (m->pass > 2 && vc_cmake_is_keyword (m->place.source->file, argument))
        for_a_build = is_for_a_build (m->place.source->file, call, i);
      m->blurred = blurred || (for_a_build && !may_hold_options (m->place.source->file, argument));
      Reader reader = { m, m->place.source->file->text, argument->inside.start,
                        argument->inside.end, argument->quoting };
      g_autoptr (VcCmakeValue) value = vc_cmake_value_new ("");
      expand_into (&reader, value, 0);
      m->budget -= (value->length + reader.end - argument->inside.start) / 16;

      guint first = values->len;
      if (value->length > VC_MAX_CMAKE_VALUE_BYTES)
        g_ptr_array_add (values, vc_cmake_value_new_gap (VC_GAP_UNKNOWN, "a very long text"));
      else if (argument->quoting == VC_CMAKE_UNQUOTED)
        vc_cmake_list_split (values, value, FALSE);
      else
        g_ptr_array_add (values, g_steal_pointer (&value));
      /* At once, so that a later argument cannot change the order of a call's downloads. */
      if (m->sighting)
        vc_machine_refine_words (m, values, first);
      while (written != NULL && written->len < values->len)
        g_ptr_array_add (written, (gpointer) argument);
    }
  m->blurred = blurred;
  m->budget -= values->len;
  return values;
}
