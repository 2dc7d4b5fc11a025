/* Blocks: conditions and loops. */
#include "cmake/machine.h"

#include <string.h>

/* A `while` whose end cannot be told is followed this often. */
#define UNDECIDED_ROUNDS 2

static const VcCmakeCall *
call_at (const VcMachine *m, guint index)
{
  return &m->place.source->file->calls[index];
}

/* The part of @when that has not left the block. */
static VcWhen
still_here (VcMachine *m, VcWhen when)
{
  when = vc_when_without (m->logic, when, m->returned);
  when = vc_when_without (m->logic, when, m->broken);
  return vc_when_without (m->logic, when, m->continued);
}

void
vc_machine_run_body (VcMachine *m, guint first, guint end)
{
  VcWhen returned = m->returned, broken = m->broken, continued = m->continued;
  m->returned = m->broken = m->continued = VC_NEVER;
  vc_machine_run (m, first, end);
  m->returned = returned;
  m->broken = broken;
  m->continued = continued;
}

/* Looks into calls that the project's own values rule out, since a user or a parent project can
 * change those. Nothing that is set there is kept. */
static void
run_aside (VcMachine *m, guint first, guint end)
{
  if (m->setup->settings != NULL || m->script != NULL)
    return;
  VcCmakePlace outer = m->place;
  g_autoptr (VcCmakeScope) scope = vc_cmake_scope_new (outer.scope);
  m->place.scope = scope;
  g_autoptr (VcCmakeScope) cache = vc_cmake_scope_new (outer.cache);
  m->place.cache = cache;
  scope->sealed = m->place.aside = TRUE;
  vc_machine_run_body (m, first, end);
  m->place = outer;
}

static gboolean
is_constant (const VcMachine *m, const VcCmakeCall *call)
{
  g_autofree char *word
      = call->count == 1 ? vc_cmake_argument_text (m->place.source->file, call->arguments) : NULL;
  return word != NULL && vc_cmake_constant (word) >= 0;
}

static guint
run_if (VcMachine *m, guint index)
{
  VcWhen whole = m->when, left = whole;
  gboolean settled = FALSE, assumed = FALSE;
  for (const VcCmakeCall *call; (call = call_at (m, index))->partner != 0; index = call->partner)
    {
      m->when = left;
      m->assumed = FALSE;
      VcWhen taken = strcmp (call->name, "else") == 0 ? left : vc_machine_test (m, call);
      assumed |= m->assumed;
      left = vc_when_without (m->logic, left, taken);

      m->when = taken != VC_NEVER ? taken : whole;
      if (taken != VC_NEVER)
        vc_machine_run (m, index + 1, call->partner);
      else if (!settled && !is_constant (m, call) && !m->place.looping
               && (assumed || !m->place.wrapped))
        run_aside (m, index + 1, call->partner);
      settled |= left == VC_NEVER && is_constant (m, call);
    }
  m->when = whole;
  return index;
}

/* Runs a loop's body once. Gives the part of @when that goes on. */
static VcWhen
run_round (VcMachine *m, guint index, VcWhen when)
{
  VcWhen outer = m->when;
  m->when = when;
  vc_machine_run (m, index + 1, call_at (m, index)->partner);
  m->when = outer;
  m->continued = VC_NEVER;
  return --m->budget >= 0 ? still_here (m, when) : VC_NEVER;
}

static void
run_while (VcMachine *m, guint index)
{
  VcWhen whole = m->when, going = whole;
  for (guint undecided = 0; going != VC_NEVER && undecided < UNDECIDED_ROUNDS;)
    {
      VcWhen before = m->when = going;
      m->asked = FALSE;
      going = run_round (m, index, vc_machine_test (m, call_at (m, index)));
      undecided += going != before || m->asked;
    }
  m->when = whole;
}

static void
add_range (VcMachine *m, GPtrArray *items, const GPtrArray *arguments)
{
  gint64 numbers[3] = { 0, 0, 1 };
  for (guint i = 2; i < MIN (arguments->len, 5); i++)
    if (!g_ascii_string_to_signed (vc_cmake_list_text (arguments, i), 10, G_MININT, G_MAXINT,
                                   &numbers[arguments->len == 3 ? 1 : i - 2], NULL))
      {
        g_ptr_array_add (items, vc_cmake_value_new_gap (VC_GAP_UNKNOWN, "RANGE"));
        return;
      }
  gint64 step = MAX (1, ABS (numbers[2])) * (numbers[0] <= numbers[1] ? 1 : -1);
  m->budget -= 16 * ((numbers[1] - numbers[0]) / step);
  for (gint64 i = numbers[0]; m->budget >= 0 && (numbers[1] - i) * (step > 0 ? 1 : -1) >= 0;
       i += step)
    g_ptr_array_add (items, vc_cmake_value_new_number (i));
}

static GPtrArray *
loop_items (VcMachine *m, const GPtrArray *arguments)
{
  GPtrArray *items = vc_cmake_list_new ();
  const char *mode = vc_cmake_list_text (arguments, 1);
  gboolean keywords = strcmp (mode, "IN") == 0, lists = FALSE;
  if (strcmp (mode, "RANGE") == 0)
    add_range (m, items, arguments);
  else
    for (guint i = 1 + keywords; i < arguments->len && m->budget >= 0; i++)
      {
        const char *word = vc_cmake_list_text (arguments, i);
        if (keywords && (strcmp (word, "LISTS") == 0 || strcmp (word, "ITEMS") == 0))
          lists = *word == 'L';
        else if (lists)
          g_ptr_array_extend_and_steal (items, vc_machine_get_list (m, word));
        else
          g_ptr_array_add (items, vc_cmake_value_ref (arguments->pdata[i]));
      }
  return items;
}

static void
run_foreach_pass (VcMachine *m, guint index, const GPtrArray *arguments)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) lists = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  const char *first = vc_cmake_list_text (arguments, 0);
  guint zip = vc_cmake_list_find (arguments, 2, "ZIP_LISTS");
  for (guint i = 0; zip + 1 + i < arguments->len && m->budget >= 0; i++)
    {
      g_ptr_array_add (names, zip == 2 ? g_strdup_printf ("%s_%u", first, i)
                                       : g_strdup (vc_cmake_list_text (arguments, i)));
      g_ptr_array_add (lists, vc_machine_get_list (m, vc_cmake_list_text (arguments, zip + 1 + i)));
    }
  if (zip == arguments->len)
    {
      g_ptr_array_add (names, g_strdup (first));
      g_ptr_array_add (lists, loop_items (m, arguments));
    }

  guint rounds = 0;
  g_autoptr (GPtrArray) before = vc_cmake_list_new ();
  for (guint i = 0; i < lists->len; i++)
    {
      rounds = MAX (rounds, ((GPtrArray *) lists->pdata[i])->len);
      g_ptr_array_add (before, vc_machine_get_in (m, m->place.scope, names->pdata[i]));
    }
  VcWhen going = m->when;
  for (guint round = 0; round < rounds && going != VC_NEVER; round++)
    {
      for (guint i = 0; i < lists->len; i++)
        {
          GPtrArray *list = lists->pdata[i];
          vc_machine_set (m, names->pdata[i],
                          round < list->len ? vc_cmake_value_ref (list->pdata[round]) : NULL);
        }
      going = run_round (m, index, going);
    }
  for (guint i = 0; i < lists->len; i++)
    vc_machine_set (m, names->pdata[i], g_steal_pointer (&before->pdata[i]));
}

static guint
run_loop (VcMachine *m, guint index)
{
  const VcCmakeCall *call = call_at (m, index);
  VcWhen broken = m->broken, continued = m->continued;
  gboolean looping = m->place.looping;
  m->broken = m->continued = VC_NEVER;
  m->place.looping = TRUE;
  if (strcmp (call->name, "while") == 0)
    run_while (m, index);
  else
    for (VcPasses passes = vc_passes_begin (m); vc_passes_next (m, &passes);)
      {
        g_autoptr (GPtrArray) arguments = vc_machine_expand (m, call, NULL);
        run_foreach_pass (m, index, arguments);
      }
  m->place.looping = looping;
  m->broken = broken;
  m->continued = continued;
  return call->partner;
}

static guint
run_block (VcMachine *m, guint index)
{
  const VcCmakeCall *call = call_at (m, index);
  for (VcPasses passes = vc_passes_begin (m); vc_passes_next (m, &passes);)
    {
      g_autoptr (GPtrArray) words = vc_machine_expand (m, call, NULL);
      gboolean for_all = vc_cmake_list_find (words, 0, "SCOPE_FOR") == words->len;
      gboolean scoped = for_all || vc_cmake_list_find (words, 0, "VARIABLES") < words->len;
      gboolean own_policies = for_all || vc_cmake_list_find (words, 0, "POLICIES") < words->len;
      VcCmakeScope *outer = m->place.scope;
      g_autoptr (VcCmakeScope) scope = vc_cmake_scope_new (outer);
      m->place.scope = scoped ? scope : outer;
      if (own_policies)
        vc_machine_push_policies (m);
      vc_machine_run (m, index + 1, call->partner);
      if (own_policies)
        vc_machine_pop_policies (m);
      for (guint i = vc_cmake_list_find (words, 0, "PROPAGATE") + 1; i < words->len; i++)
        vc_machine_propagate (m, vc_cmake_list_text (words, i));
      m->place.scope = outer;
    }
  return call->partner;
}

/* Gives the index of the last call that belongs to the one at @index. */
static guint
run_one (VcMachine *m, guint index)
{
  const VcCmakeCall *call = call_at (m, index);
  if (call->partner == 0)
    vc_machine_call (m, call);
  else if (strcmp (call->name, "foreach") == 0 || strcmp (call->name, "while") == 0)
    return run_loop (m, index);
  else if (strcmp (call->name, "block") == 0)
    return run_block (m, index);
  else if (strcmp (call->name, "function") == 0 || strcmp (call->name, "macro") == 0)
    vc_machine_define (m, call);
  else
    return run_if (m, index);
  return MAX (index, call->partner);
}

void
vc_machine_run (VcMachine *m, guint first, guint end)
{
  if (m->depth == VC_MAX_CMAKE_DEPTH)
    {
      vc_machine_problem (m, "calls and blocks are nested deeper than the limit of " G_STRINGIFY (
                                 VC_MAX_CMAKE_DEPTH));
      return;
    }
  m->depth++;
  VcWhen whole = m->when;
  gboolean after_block = FALSE;
  for (guint index = first; index < end && --m->budget >= 0; index++)
    {
      const gboolean *needed = m->place.source->needed;
      if (needed != NULL && !needed[index] && m->script == NULL)
        {
          vc_machine_note_fatal (m, call_at (m, index), still_here (m, whole));
          while (call_at (m, index)->partner != 0)
            index = call_at (m, index)->partner;
          continue;
        }
      if ((m->when = still_here (m, whole)) == VC_NEVER)
        {
          /* What follows `if(...) return() endif()` is the other branch. */
          m->when = whole;
          if (after_block && !m->place.looping && (m->assumed || !m->place.wrapped))
            run_aside (m, index, end);
          break;
        }
      VcCmakeFrame frame = { m->place.source, call_at (m, index), FALSE, m->place.template != NULL,
                             m->place.list_folder };
      g_array_append_val (m->frames, frame);
      after_block = frame.call->partner != 0;
      index = run_one (m, index);
      if (m->budget < 0)
        vc_machine_problem (
            m, "the limit of " G_STRINGIFY (VC_MAX_CMAKE_STEPS) " steps was reached here");
      g_array_set_size (m->frames, m->frames->len - 1);
    }
  m->when = whole;
  m->depth--;
}
