#include "cmake/machine.h"

#include <string.h>

#define GIVEN_UP ", which varies too much"

/* A variable is a GArray of these, whose sets do not overlap. Where none holds, the scope's parent
 * decides. */
typedef struct
{
  VcWhen when;
  VcCmakeValue *value; /* NULL if it was unset */
  gboolean is_default; /* the user may have given another */
  gboolean is_switch;  /* which would be ON or OFF */
} Case;

static void
clear_case (gpointer data)
{
  vc_cmake_value_unref (((Case *) data)->value);
}

VcCmakeScope *
vc_cmake_scope_new (VcCmakeScope *parent)
{
  VcCmakeScope *scope = g_new0 (VcCmakeScope, 1);
  scope->parent = parent;
  scope->entered = parent != NULL ? parent->entered : VC_ALWAYS;
  scope->variables
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref);
  return scope;
}

void
vc_cmake_scope_free (VcCmakeScope *scope)
{
  g_hash_table_unref (scope->variables);
  g_free (scope);
}

gboolean
vc_machine_is_intricate (VcMachine *m, const VcCmakeScope *scope, VcWhen when)
{
  return vc_when_is_intricate (m->logic, when)
         && vc_when_is_intricate (m->logic, vc_when_given (m->logic, when, scope->entered));
}

VcPasses
vc_passes_begin (const VcMachine *m)
{
  return (VcPasses){ m->when, m->when, 0, m->blurred };
}

gboolean
vc_passes_next (VcMachine *m, VcPasses *passes)
{
  if (passes->count++ > 0)
    passes->left = vc_when_without (m->logic, passes->left, m->when);
  gboolean more = --m->budget >= 0 && passes->left != VC_NEVER;
  m->when = more ? passes->left : passes->whole;
  m->pass = passes->count;
  m->blurred = more ? passes->count > VC_MAX_CMAKE_CASES
                          || (passes->count > 1
                              && vc_machine_is_intricate (m, m->place.scope, passes->left))
                    : passes->blurred;
  return more;
}

static gboolean
same_case (const Case *a, const Case *b)
{
  return a->is_default == b->is_default
         && (a->value == NULL || b->value == NULL ? a->value == b->value
                                                  : strcmp (a->value->text, b->value->text) == 0);
}

/* A variable that holds a patch step is worth any formula. */
static gboolean
is_too_dear (VcMachine *m, const VcCmakeScope *scope, const char *name, VcWhen when)
{
  return vc_machine_is_intricate (m, scope, when) && !g_hash_table_contains (m->patching, name);
}

/* The case that the current pass is about, or NULL. Sets *@blurred if there is no single one. */
static const Case *
find_case (VcMachine *m, VcCmakeScope *scope, const char *name, gboolean *blurred)
{
  const Case *found = NULL;
  VcWhen open = m->when, same = VC_NEVER;
  for (; scope != NULL && open != VC_NEVER; scope = scope->parent)
    {
      const GArray *cases = g_hash_table_lookup (scope->variables, name);
      for (guint i = 0; cases != NULL && i < cases->len && open != VC_NEVER; i++)
        {
          const Case *next = &g_array_index (cases, Case, i);
          VcWhen part = vc_when_and (m->logic, open, next->when);
          if (part == VC_NEVER)
            continue;
          found = found != NULL ? found : next;
          same
              = found == next || same_case (found, next) ? vc_when_or (m->logic, same, part) : same;
          open = vc_when_without (m->logic, open, part);
        }
    }
  *blurred = found != NULL && same != m->when;
  if (*blurred && m->pass <= VC_MAX_CMAKE_CASES && g_hash_table_contains (m->patching, name))
    *blurred = FALSE;
  else if (*blurred)
    *blurred = m->blurred || vc_machine_is_intricate (m, m->place.scope, same);
  if (found != NULL && !*blurred)
    m->when = same;
  return found;
}

static VcCmakeValue *
given_up (const char *name)
{
  g_autofree char *label = g_strconcat (name, GIVEN_UP, NULL);
  return vc_cmake_value_new_gap (VC_GAP_UNKNOWN, label);
}

/* Makes room by forgetting the values that a variable has where the current file is not read. One
 * file for each platform may well set the same variable. */
static void
forget_other_files (VcMachine *m, GArray *cases, const char *name)
{
  VcWhen others = VC_NEVER;
  for (guint i = cases->len; i-- > 0;)
    {
      VcWhen when = g_array_index (cases, Case, i).when;
      if (vc_when_and (m->logic, when, m->place.opened) != VC_NEVER)
        continue;
      others = vc_when_or (m->logic, others, when);
      g_array_remove_index (cases, i);
    }
  if (others != VC_NEVER)
    g_array_prepend_val (cases, ((Case){ others, given_up (name), FALSE, FALSE }));
}

static void
put_case (VcMachine *m, VcCmakeScope *scope, const char *name, Case new)
{
  GArray *cases = g_hash_table_lookup (scope->variables, name);
  if (cases == NULL)
    {
      cases = g_array_new (FALSE, FALSE, sizeof (Case));
      g_array_set_clear_func (cases, clear_case);
      g_hash_table_insert (scope->variables, g_strdup (name), cases);
    }
  gboolean too_long = new.value != NULL &&new.value->length > VC_MAX_CMAKE_VALUE_BYTES;
  m->budget -= new.value != NULL ? new.value->length / 16 : 0;

  if (cases->len >= VC_MAX_CMAKE_CASES && m->place.opened != VC_NEVER)
    forget_other_files (m, cases, name);
  VcWhen when = new.when;
  /* A list that grows under many conditions is given up for good, not again and again. */
  gboolean too_many
      = cases->len >= VC_MAX_CMAKE_CASES
        || (cases->len > 1 && new.value != NULL &&strstr (new.value->text, GIVEN_UP) != NULL);
  for (guint i = cases->len; !too_many && i-- > 0;)
    {
      Case *old = &g_array_index (cases, Case, i);
      gboolean merged = same_case (old, &new);
      if (merged)
        new.when = vc_when_or (m->logic, new.when, old->when);
      if (merged || (old->when = vc_when_without (m->logic, old->when, when)) == VC_NEVER)
        g_array_remove_index (cases, i);
      else
        too_many = is_too_dear (m, scope, name, old->when);
    }
  if (too_many || (new.when != when &&is_too_dear (m, scope, name, new.when)))
    {
      too_many = TRUE;
      new.when = VC_ALWAYS;
      g_array_set_size (cases, 0);
    }
  if (too_long || too_many)
    {
      vc_cmake_value_unref (new.value);
      new.value = given_up (name);
    }
  g_array_append_val (cases, new);
}

/* A condition is about to read a variable that the user may have set. From now on it has a case
 * for that too. @usual is NULL if it is not set otherwise. */
static void
allow_for_user (VcMachine *m, const char *name, VcCmakeValue *usual, gboolean is_switch)
{
  int truth = usual != NULL && usual->length > 0 ? vc_cmake_constant (usual->text) : -1;
  /* A string that is OFF may become any word. */
  if (truth == 0 && !is_switch)
    truth = -1;
  VcWhen given = vc_when_is (m->logic, name, "given");
  Case cases[] = {
    { vc_when_without (m->logic, m->when, given), usual ? vc_cmake_value_ref (usual) : NULL, FALSE,
      FALSE },
    { vc_when_and (m->logic, m->when, given),
      truth < 0 ? vc_cmake_value_new_gap (VC_GAP_GIVEN, name)
                : vc_cmake_value_new (truth ? "OFF" : "ON"),
      FALSE, FALSE },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    put_case (m, m->place.cache, name, cases[i]);
}

static VcCmakeValue *
value_of (const Case *found, gboolean blurred, const char *name)
{
  if (blurred)
    return vc_cmake_value_new_gap (VC_GAP_UNKNOWN, name);
  return found != NULL && found->value != NULL ? vc_cmake_value_ref (found->value) : NULL;
}

VcCmakeValue *
vc_machine_get_in (VcMachine *m, VcCmakeScope *scope, const char *name)
{
  gboolean blurred = FALSE;
  const Case *found = find_case (m, scope, name, &blurred);
  return value_of (found, blurred, name);
}

VcCmakeValue *
vc_machine_get (VcMachine *m, const char *name)
{
  gboolean blurred = m->script == NULL && vc_relevance_misses (m->relevance, name);
  const Case *local = blurred ? NULL : find_case (m, m->place.scope, name, &blurred);
  if (blurred || (local != NULL && local->value != NULL))
    return value_of (local, blurred, name);
  /* A name with an unknown part is known only if it was set with the same part. */
  if (vc_cmake_gap (name) != VC_GAP_NONE)
    return vc_cmake_value_new_gap (VC_GAP_UNKNOWN, name);

  const Case *cached = find_case (m, m->place.cache, name, &blurred);
  gboolean never_set = local == NULL && cached == NULL;
  VcCmakeValue *outside = never_set ? vc_machine_outside_value (m, name) : NULL;
  if (outside != NULL)
    return outside;

  /* Wrappers are full of switches for users who want another source than the one declared.
   * Following those would list downloads that the project does not make. */
  m->assumed |= never_set;
  if (m->testing && !blurred
      && (never_set ? !m->place.wrapped && !m->indirect : cached && cached->is_default)
      && vc_machine_is_open (m, name))
    {
      allow_for_user (m, name, never_set ? NULL : cached->value, !never_set && cached->is_switch);
      return vc_machine_get_in (m, m->place.cache, name);
    }
  return value_of (cached, blurred, name);
}

GPtrArray *
vc_machine_get_list (VcMachine *m, const char *name)
{
  g_autoptr (VcCmakeValue) value = vc_machine_get (m, name);
  GPtrArray *list = vc_cmake_list_new ();
  if (value != NULL)
    vc_cmake_list_split (list, value, TRUE);
  m->budget -= list->len + (value != NULL ? value->length / 16 : 0);
  return list;
}

void
vc_machine_set_in (VcMachine *m, VcCmakeScope *scope, const char *name, VcCmakeValue *value)
{
  put_case (m, scope, name, (Case){ m->when, value, FALSE, FALSE });
}

void
vc_machine_set (VcMachine *m, const char *name, VcCmakeValue *value)
{
  vc_machine_set_in (m, m->place.scope, name, value);
}

void
vc_machine_set_default (VcMachine *m, const char *name, VcCmakeValue *value, gboolean is_switch)
{
  put_case (m, m->place.cache, name, (Case){ m->when, value, TRUE, is_switch });
}

void
vc_machine_set_parent (VcMachine *m, const char *name, VcCmakeValue *value)
{
  VcCmakeScope *scope = m->place.scope;
  if (scope->parent == NULL || scope->sealed)
    {
      vc_cmake_value_unref (value);
      return;
    }
  /* This scope goes on seeing the old value. */
  for (VcPasses passes = vc_passes_begin (m); vc_passes_next (m, &passes);)
    vc_machine_set (m, name, vc_machine_get_in (m, scope, name));
  vc_machine_set_in (m, scope->parent, name, value);
}

void
vc_machine_propagate (VcMachine *m, const char *name)
{
  for (VcPasses passes = vc_passes_begin (m); vc_passes_next (m, &passes);)
    vc_machine_set_parent (m, name, vc_machine_get_in (m, m->place.scope, name));
}

void
vc_machine_append (VcMachine *m, const char *name, const char *glue, VcCmakeValue *more)
{
  VcCmakeValue *value = vc_machine_get (m, name);
  if (value == NULL || vc_cmake_is_blank (value->text))
    {
      vc_cmake_value_unref (value);
      vc_machine_set (m, name, more);
      return;
    }

  /* Growing a value that nothing else sees in place keeps long lists linear. */
  const GArray *cases = g_hash_table_lookup (m->place.scope->variables, name);
  const Case *last = cases != NULL ? &g_array_index (cases, Case, cases->len - 1) : NULL;
  gboolean in_place = last != NULL && last->value == value && last->when == m->when
                      && value->holders == 2
                      && value->length + more->length < VC_MAX_CMAKE_VALUE_BYTES;
  VcCmakeValue *grown = in_place ? value : vc_cmake_value_slice (value, 0, value->length);
  vc_cmake_value_add_text (grown, glue, strlen (glue), 0);
  vc_cmake_value_add (grown, more);
  vc_cmake_value_unref (value);
  vc_cmake_value_unref (more);
  if (!in_place)
    vc_machine_set (m, name, grown);
}

void
vc_machine_set_text (VcMachine *m, const char *name, const char *text)
{
  vc_machine_set (m, name, vc_cmake_value_new (text));
}

void
vc_machine_set_result (VcMachine *m, const char *name, VcCmakeValue *result)
{
  if (result != NULL)
    vc_machine_set (m, name, result);
  else
    vc_machine_forget (m, name);
}

void
vc_machine_forget (VcMachine *m, const char *name)
{
  /* The place tells this result from others of the same name when conditions ask about it. */
  const VcCmakeFrame *frame = &g_array_index (m->frames, VcCmakeFrame, m->frames->len - 1);
  g_autofree char *label = g_strdup_printf ("%s from line %u", name, frame->call->line);
  vc_machine_set (m, name, vc_cmake_value_new_gap (VC_GAP_UNKNOWN, label));
}

void
vc_machine_forget_all (VcMachine *m, const GPtrArray *arguments, guint first)
{
  for (guint i = first; i < arguments->len; i++)
    {
      const char *word = vc_cmake_list_text (arguments, i);
      if ((g_ascii_isalpha (*word) || *word == '_') && strpbrk (word, "/*; ") == NULL)
        vc_machine_forget (m, word);
    }
}
