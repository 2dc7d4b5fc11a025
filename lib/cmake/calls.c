/* Calls of built-in commands, functions and macros. */
#include "cmake/machine.h"

#include <string.h>

/* How often a function may call itself on conditions that cannot be decided. */
#define UNDECIDED_RECURSION 2
/* How many of the latest fatal errors are looked at. */
#define RECENT_ERRORS 100

void
vc_machine_define (VcMachine *m, const VcCmakeCall *call)
{
  for (VcPasses passes = vc_passes_begin (m); vc_passes_next (m, &passes);)
    {
      g_autoptr (GPtrArray) words = vc_machine_expand (m, call, NULL);
      g_autofree char *name = g_ascii_strdown (vc_cmake_list_text (words, 0), -1);
      if (m->place.source->needed == NULL && m->script == NULL)
        vc_relevance_add_command (m->relevance, name);
      GArray *known = g_hash_table_lookup (m->definitions, name);
      if (known == NULL)
        g_hash_table_insert (m->definitions, g_steal_pointer (&name),
                             known = g_array_new (FALSE, FALSE, sizeof (VcDefinition)));
      else if (m->place.aside)
        continue;
      VcDefinition definition = { m->place.source, call, m->when, TRUE, m->place.policies };
      g_array_append_val (known, definition);
    }
}

/* Narrows @m->when to where the definition holds. A command that is not defined on this path may
 * come from a file that could not be followed, so any definition that the tree has will do. */
static gboolean
find_definition (VcMachine *m, const char *name, VcDefinition *found)
{
  const GArray *known = g_hash_table_lookup (m->definitions, name);
  for (guint i = known != NULL ? known->len : 0; i-- > 0; m->budget--)
    {
      *found = g_array_index (known, VcDefinition, i);
      VcWhen narrower = vc_when_and (m->logic, m->when, found->when);
      if (narrower != VC_NEVER)
        m->when = narrower;
      if (narrower != VC_NEVER || i == 0)
        return TRUE;
    }
  const VcDefinition *elsewhere = g_hash_table_lookup (m->elsewhere, name);
  if (elsewhere != NULL)
    *found = *elsewhere;
  return elsewhere != NULL;
}

/* Name to value, of a function's variables or a macro's replacements. */
static GHashTable *
bind_parameters (const VcDefinition *definition, const GPtrArray *arguments)
{
  GHashTable *bound = g_hash_table_new_full (g_str_hash, g_str_equal, g_free,
                                             (GDestroyNotify) vc_cmake_value_unref);
  guint named = MAX (definition->call->count, 1) - 1;
  for (guint i = 0; i < arguments->len; i++)
    {
      g_hash_table_insert (bound, g_strdup_printf ("ARGV%u", i),
                           vc_cmake_value_ref (arguments->pdata[i]));
      if (i < named)
        g_hash_table_insert (
            bound,
            vc_cmake_argument_text (definition->source->file, &definition->call->arguments[i + 1]),
            vc_cmake_value_ref (arguments->pdata[i]));
    }

  g_hash_table_insert (bound, g_strdup ("ARGC"), vc_cmake_value_new_number (arguments->len));
  g_hash_table_insert (bound, g_strdup ("ARGV"), vc_cmake_list_join (arguments, 0, G_MAXUINT, ";"));
  g_hash_table_insert (bound, g_strdup ("ARGN"),
                       vc_cmake_list_join (arguments, named, G_MAXUINT, ";"));
  return bound;
}

static gboolean
recurs_blindly (const VcMachine *m, const VcDefinition *definition)
{
  const VcCmakeCall *end = &definition->source->file->calls[definition->call->partner];
  guint times = 0;
  for (guint i = m->frames->len; i-- > 0;)
    {
      const VcCmakeFrame *frame = &g_array_index (m->frames, VcCmakeFrame, i);
      if (frame->source == definition->source && frame->call > definition->call && frame->call < end
          && frame->call->partner == 0)
        times++;
    }
  return times > UNDECIDED_RECURSION && (m->place.aside || m->when != m->place.entered);
}

static gboolean
spells_url (VcMachine *m, const VcDefinition *definition)
{
  const VcCmakeFile *file = definition->source->file;
  gsize start = definition->call->span.start;
  gsize length = file->calls[definition->call->partner].span.start - start;
  m->budget -= (gssize) (length / 1024);
  return memmem (file->text + start, length, "://", strlen ("://")) != NULL;
}

void
vc_machine_run_definition (VcMachine *m, const VcDefinition *definition, GPtrArray *arguments)
{
  if (recurs_blindly (m, definition))
    return;
  VcCmakePlace outer = m->place;
  guint first = definition->call - definition->source->file->calls + 1;
  g_autoptr (GHashTable) bound = bind_parameters (definition, arguments);
  g_array_index (m->frames, VcCmakeFrame, m->frames->len - 1).wrapper = arguments->len > 0;
  m->budget -= 4 * arguments->len + 8;
  m->place.source = definition->source;
  m->place.entered = m->when;
  m->place.parameters = NULL;
  vc_machine_start_policies (m, definition->met ? &definition->policies : &outer.policies);
  m->place.wrapped = (outer.wrapped || (arguments->len > 0 && definition->source->parses_options))
                     && !spells_url (m, definition);

  if (strcmp (definition->call->name, "macro") == 0)
    {
      m->place.parameters = bound;
      vc_machine_run (m, first, definition->call->partner);
    }
  else
    {
      g_autoptr (VcCmakeScope) scope = vc_cmake_scope_new (outer.scope);
      scope->entered = m->when;
      m->place.scope = scope;
      GHashTableIter iter;
      g_hash_table_iter_init (&iter, bound);
      for (gpointer name, value; g_hash_table_iter_next (&iter, &name, &value);)
        vc_machine_set (m, name, vc_cmake_value_ref (value));
      vc_machine_set_folder (m, "CMAKE_CURRENT_FUNCTION_LIST_DIR", definition->source);
      vc_machine_run_body (m, first, definition->call->partner);
    }
  VcPolicies inner = m->place.policies;
  m->place = outer;
  vc_machine_keep_policies (m, &inner);
}

void
vc_machine_invoke (VcMachine *m, const char *name, GPtrArray *arguments)
{
  const VcCommandRow *command = g_hash_table_lookup (m->commands, name);
  VcDefinition definition;
  if (command != NULL && arguments->len >= command->least)
    command->run (m, arguments);
  else if (command == NULL && find_definition (m, name, &definition))
    vc_machine_run_definition (m, &definition, arguments);
}

void
vc_machine_note_fatal (VcMachine *m, const VcCmakeCall *call, VcWhen when)
{
  if (!m->place.aside && strcmp (call->name, "message") == 0
      && vc_cmake_is_written (m->place.source->file, call, 0, VC_WORDS ("FATAL_ERROR")))
    g_array_append_val (m->fatal, when);
}

gboolean
vc_machine_is_doomed (VcMachine *m, VcWhen when)
{
  for (guint i = m->fatal->len - MIN (m->fatal->len, RECENT_ERRORS); i < m->fatal->len; i++)
    if (vc_when_without (m->logic, when, g_array_index (m->fatal, VcWhen, i)) == VC_NEVER)
      return TRUE;
  return FALSE;
}

static void
call_in_script (VcMachine *m, const VcCmakeCall *call)
{
  for (VcPasses passes = vc_passes_begin (m); vc_passes_next (m, &passes);)
    {
      g_autoptr (GPtrArray) arguments = vc_machine_expand (m, call, NULL);
      if (!vc_machine_note_effect (m, call->name, arguments))
        vc_machine_invoke (m, call->name, arguments);
    }
}

void
vc_machine_call (VcMachine *m, const VcCmakeCall *call)
{
  if (m->script != NULL)
    {
      call_in_script (m, call);
      return;
    }
  gboolean defined = g_hash_table_contains (m->definitions, call->name)
                     || g_hash_table_contains (m->elsewhere, call->name);
  VcWatch watch
      = m->place.source->watched ? m->watcher->call (m->place.source->file, call) : VC_WATCH_NO;
  gboolean watched = watch == VC_WATCH_YES || (watch == VC_WATCH_IF_UNDEFINED && !defined);
  gboolean built_in = g_hash_table_contains (m->commands, call->name);
  vc_machine_note_fatal (m, call, m->when);
  if (watch != VC_WATCH_NO)
    g_hash_table_add (m->visited, (gpointer) call);
  if (!watched && !defined && !built_in)
    return;

  gboolean choice
      = m->place.source->watched && vc_cmake_copies_choice (m->place.source->file, call);
  for (VcPasses passes = vc_passes_begin (m); vc_passes_next (m, &passes);)
    {
      m->testing = choice;
      m->sighting = watched;
      g_autoptr (GPtrArray) arguments = vc_machine_expand (m, call, NULL);
      m->testing = m->sighting = FALSE;
      if (watched && !vc_machine_is_repeat (m, call, arguments))
        vc_machine_sight (m, call->name, arguments);
      if (!watched || built_in)
        vc_machine_invoke (m, call->name, arguments);
    }
}
