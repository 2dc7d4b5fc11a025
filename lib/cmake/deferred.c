/* cmake_language(DEFER): calls that wait for the end of a folder's CMakeLists.txt. */
#include "cmake/machine.h"

#include <string.h>

#define TEXT(index) vc_cmake_list_text (arguments, index)

typedef struct
{
  char *folder, *id;
  VcCmakeValue *code; /* the call as it is written, since its arguments are expanded when it runs */
  GHashTable *parameters; /* of the macro that it is written in, or NULL */
  GArray *frames;
  VcWhen when;
} Deferred;

static void
free_deferred (gpointer data)
{
  Deferred *deferred = data;
  g_free (deferred->folder);
  g_free (deferred->id);
  vc_cmake_value_unref (deferred->code);
  g_clear_pointer (&deferred->parameters, g_hash_table_unref);
  g_array_unref (deferred->frames);
  g_free (deferred);
}

GPtrArray *
vc_cmake_deferred_new (void)
{
  return g_ptr_array_new_with_free_func (free_deferred);
}

/* A call of @command with the arguments that the current call defers. NULL if CALL or the command
 * come from a list, so that it is not known where those start. */
static VcCmakeValue *
deferred_code (const VcMachine *m, const VcCmakeValue *command)
{
  const VcCmakeFrame *frame = &g_array_index (m->frames, VcCmakeFrame, m->frames->len - 1);
  const VcCmakeCall *call = frame->call;
  guint name = 1;
  while (name < call->count
         && !vc_cmake_is_written (frame->source->file, call, name - 1, VC_WORDS ("CALL")))
    name++;
  if (name >= call->count || vc_cmake_gap (command->text) != VC_GAP_NONE)
    return NULL;

  gsize start = call->arguments[name].span.end;
  VcCmakeValue *code = vc_cmake_value_slice (command, 0, command->length);
  vc_cmake_value_add_text (code, "(", 1, 0);
  if (frame->source->generated != NULL)
    vc_cmake_value_add_slice (code, frame->source->generated, start, call->span.end);
  else
    vc_cmake_value_add_text (code, frame->source->file->text + start, call->span.end - start,
                             frame->source->origin + start);
  return code;
}

static void
cancel (VcMachine *m, const GPtrArray *arguments, guint first)
{
  for (guint i = 0; !m->place.aside && i < m->deferred->len; i++, m->budget--)
    {
      Deferred *deferred = m->deferred->pdata[i];
      if (vc_cmake_list_find (arguments, first, deferred->id) < arguments->len)
        deferred->when = vc_when_without (m->logic, deferred->when, m->when);
    }
}

/* The value of the option @keyword, if that comes before @end; else NULL. */
static const char *
option (const GPtrArray *arguments, const char *keyword, guint end)
{
  guint at = vc_cmake_list_find (arguments, 1, keyword);
  return at < end ? TEXT (at + 1) : NULL;
}

void
vc_machine_defer (VcMachine *m, const GPtrArray *arguments)
{
  guint call = vc_cmake_list_find (arguments, 1, "CALL");
  if (call + 1 >= arguments->len)
    {
      if (g_str_has_prefix (TEXT (arguments->len - 2), "GET_CALL"))
        vc_machine_forget (m, TEXT (arguments->len - 1));
      cancel (m, arguments, vc_cmake_list_find (arguments, 1, "CANCEL_CALL") + 1);
      return;
    }
  g_autoptr (VcCmakeValue) code = deferred_code (m, arguments->pdata[call + 1]);
  if (code == NULL)
    {
      if (!m->adrift && !m->place.aside)
        vc_machine_problem (m, "the call that is deferred here is known only when CMake runs");
      return;
    }

  const char *given = option (arguments, "ID", call);
  g_autofree char *id
      = given != NULL ? g_strdup (given) : g_strdup_printf ("__%u", m->deferred->len);
  if (option (arguments, "ID_VAR", call) != NULL)
    vc_machine_set_text (m, option (arguments, "ID_VAR", call), id);
  /* The variables of a branch that is only looked into are gone by the folder's end. */
  if (m->place.aside || m->script != NULL)
    {
      vc_machine_run_code (m, code, FALSE);
      return;
    }
  const char *directory = option (arguments, "DIRECTORY", call);
  g_autofree char *folder = vc_machine_absolute (m, directory != NULL ? directory : ".");
  Deferred deferred = { vc_cmake_tree_path (folder),
                        g_steal_pointer (&id),
                        g_steal_pointer (&code),
                        m->place.parameters != NULL ? g_hash_table_ref (m->place.parameters) : NULL,
                        g_array_copy (m->frames),
                        m->when };
  g_ptr_array_add (m->deferred, g_memdup2 (&deferred, sizeof deferred));
  m->budget -= 100 + m->frames->len;
}

static void
run_one (VcMachine *m, const Deferred *deferred)
{
  VcCmakePlace outer = m->place;
  GArray *frames = m->frames;
  VcWhen when = m->when, returned = m->returned;
  m->frames = deferred->frames;
  m->place.source = g_array_index (m->frames, VcCmakeFrame, m->frames->len - 1).source;
  m->place.parameters = deferred->parameters;
  m->when = deferred->when;
  for (VcPasses passes = vc_passes_begin (m); vc_passes_next (m, &passes);)
    vc_machine_set (m, "CMAKE_CURRENT_LIST_DIR", vc_machine_get (m, "CMAKE_CURRENT_SOURCE_DIR"));
  vc_machine_run_code (m, deferred->code, FALSE);
  m->place = outer;
  m->frames = frames;
  m->when = when;
  m->returned = returned;
}

void
vc_machine_run_deferred (VcMachine *m, const char *folder)
{
  /* A call may defer more. Those that are done stay in the list, so that ids remain unique. */
  for (guint i = 0; i < m->deferred->len && --m->budget >= 0; i++)
    {
      Deferred *deferred = m->deferred->pdata[i];
      if (deferred->when == VC_NEVER
          || (folder != NULL && g_strcmp0 (deferred->folder, folder) != 0))
        continue;
      Deferred due = *deferred;
      deferred->when = VC_NEVER;
      run_one (m, &due);
    }
}
