#include "cmake/machine.h"

#include <string.h>

#define GIVEN_UP ", which varies too much"

/* One value that a scope has for a variable. */
typedef struct
{
  VcWhen when;
  VcCmakeValue *value; /* NULL if it was unset */
  gboolean is_default; /* the user may have given another */
  gboolean is_switch;  /* which would be ON or OFF */
} Case;

/* A name, with what all scopes have for it. So one look-up finds it, however deep the calls are. */
typedef struct
{
  VcCmakeBinding *bindings; /* those of the deepest scopes first */
  gboolean complete;        /* no call that sets it is skipped */
  char name[];
} Variable;

/* What one scope has for a variable. The sets of the cases do not overlap. Where none holds, the
 * scope's parent decides. */
struct VcCmakeBinding
{
  Variable *variable;
  const VcCmakeScope *scope;
  VcCmakeBinding *next_of_variable, *next_of_scope;
  Case *cases; /* points to @first until there is a second */
  guint count, room;
  Case first;
};

GHashTable *
vc_cmake_variables_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);
}

static Variable *
variable_named (VcMachine *m, const char *name)
{
  Variable *variable = g_hash_table_lookup (m->variables, name);
  if (variable != NULL)
    return variable;
  gsize size = strlen (name) + 1;
  variable = g_malloc0 (sizeof *variable + size);
  memcpy (variable->name, name, size);
  g_hash_table_insert (m->variables, variable->name, variable);
  return variable;
}

/* The link that leads to the binding of @scope, or else the link where that belongs. */
static VcCmakeBinding **
find_link (Variable *variable, const VcCmakeScope *scope)
{
  VcCmakeBinding **link = &variable->bindings;
  while (*link != NULL && (*link)->scope != scope && (*link)->scope->depth >= scope->depth)
    link = &(*link)->next_of_variable;
  return link;
}

static VcCmakeBinding *
find_binding (Variable *variable, const VcCmakeScope *scope)
{
  VcCmakeBinding *binding = *find_link (variable, scope);
  return binding != NULL && binding->scope == scope ? binding : NULL;
}

static VcCmakeBinding *
add_binding (Variable *variable, VcCmakeScope *scope)
{
  VcCmakeBinding **link = find_link (variable, scope);
  VcCmakeBinding *binding = g_new (VcCmakeBinding, 1);
  *binding = (VcCmakeBinding){ .variable = variable,
                               .scope = scope,
                               .next_of_variable = *link,
                               .next_of_scope = scope->bindings,
                               .cases = &binding->first,
                               .room = 1 };
  *link = scope->bindings = binding;
  return binding;
}

static void
free_cases (VcCmakeBinding *binding)
{
  if (binding->cases != &binding->first)
    g_free (binding->cases);
}

/* Takes over the value of @new. */
static void
insert_case (VcCmakeBinding *binding, guint index, Case new)
{
  if (binding->count == binding->room)
    {
      binding->room *= 4;
      Case *larger = g_new (Case, binding->room);
      memcpy (larger, binding->cases, binding->count * sizeof (Case));
      free_cases (binding);
      binding->cases = larger;
    }
  for (guint i = binding->count++; i > index; i--)
    binding->cases[i] = binding->cases[i - 1];
  binding->cases[index] = new;
}

static void
remove_case (VcCmakeBinding *binding, guint index)
{
  vc_cmake_value_unref (binding->cases[index].value);
  binding->count--;
  for (guint i = index; i < binding->count; i++)
    binding->cases[i] = binding->cases[i + 1];
}

static void
remove_all_cases (VcCmakeBinding *binding)
{
  while (binding->count > 0)
    remove_case (binding, binding->count - 1);
}

VcCmakeScope *
vc_cmake_scope_new (VcCmakeScope *parent)
{
  VcCmakeScope *scope = g_new (VcCmakeScope, 1);
  *scope = (VcCmakeScope){ .entered = VC_ALWAYS };
  if (parent != NULL)
    *scope = (VcCmakeScope){ parent, .depth = parent->depth + 1, .entered = parent->entered };
  return scope;
}

void
vc_cmake_scope_free (VcCmakeScope *scope)
{
  while (scope->bindings != NULL)
    {
      VcCmakeBinding *binding = scope->bindings;
      scope->bindings = binding->next_of_scope;
      *find_link (binding->variable, scope) = binding->next_of_variable;
      remove_all_cases (binding);
      free_cases (binding);
      g_free (binding);
    }
  g_free (scope);
}

gboolean
vc_machine_has_own (const VcMachine *m, const VcCmakeScope *scope, const char *name)
{
  Variable *variable = g_hash_table_lookup (m->variables, name);
  return variable != NULL && find_binding (variable, scope) != NULL;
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
find_case (VcMachine *m, const VcCmakeScope *scope, const Variable *variable, gboolean *blurred)
{
  const Case *found = NULL;
  VcWhen open = m->when, same = VC_NEVER;
  for (const VcCmakeBinding *binding = variable->bindings; binding != NULL && open != VC_NEVER;
       binding = binding->next_of_variable)
    {
      while (scope->depth > binding->scope->depth)
        scope = scope->parent;
      for (guint i = 0; binding->scope == scope && i < binding->count && open != VC_NEVER; i++)
        {
          const Case *next = &binding->cases[i];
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
  if (*blurred && m->pass <= VC_MAX_CMAKE_CASES
      && g_hash_table_contains (m->patching, variable->name))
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
forget_other_files (VcMachine *m, VcCmakeBinding *binding)
{
  VcWhen others = VC_NEVER;
  for (guint i = binding->count; i-- > 0;)
    {
      VcWhen when = binding->cases[i].when;
      if (vc_when_and (m->logic, when, m->place.opened) != VC_NEVER)
        continue;
      others = vc_when_or (m->logic, others, when);
      remove_case (binding, i);
    }
  if (others != VC_NEVER)
    insert_case (binding, 0, (Case){ others, given_up (binding->variable->name), FALSE, FALSE });
}

static void
put_case (VcMachine *m, VcCmakeScope *scope, const char *name, Case new)
{
  Variable *variable = variable_named (m, name);
  VcCmakeBinding *binding = find_binding (variable, scope);
  if (binding == NULL)
    binding = add_binding (variable, scope);
  gboolean too_long = new.value != NULL &&new.value->length > VC_MAX_CMAKE_VALUE_BYTES;
  m->budget -= new.value != NULL ? new.value->length / 16 : 0;

  if (binding->count >= VC_MAX_CMAKE_CASES && m->place.opened != VC_NEVER)
    forget_other_files (m, binding);
  VcWhen when = new.when;
  /* A list that grows under many conditions is given up for good, not again and again. */
  gboolean too_many
      = binding->count >= VC_MAX_CMAKE_CASES
        || (binding->count > 1 && new.value != NULL &&strstr (new.value->text, GIVEN_UP) != NULL);
  for (guint i = binding->count; !too_many && i-- > 0;)
    {
      Case *old = &binding->cases[i];
      gboolean merged = same_case (old, &new);
      if (merged)
        new.when = vc_when_or (m->logic, new.when, old->when);
      if (merged || (old->when = vc_when_without (m->logic, old->when, when)) == VC_NEVER)
        remove_case (binding, i);
      else
        too_many = is_too_dear (m, scope, name, old->when);
    }
  if (too_many || (new.when != when &&is_too_dear (m, scope, name, new.when)))
    {
      too_many = TRUE;
      new.when = VC_ALWAYS;
      remove_all_cases (binding);
    }
  if (too_long || too_many)
    {
      vc_cmake_value_unref (new.value);
      new.value = given_up (name);
    }
  insert_case (binding, binding->count, new);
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
  const Case *found = find_case (m, scope, variable_named (m, name), &blurred);
  return value_of (found, blurred, name);
}

VcCmakeValue *
vc_machine_get (VcMachine *m, const char *name)
{
  Variable *variable = variable_named (m, name);
  if (m->script == NULL && !variable->complete)
    variable->complete = !vc_relevance_misses (m->relevance, name);
  gboolean blurred = m->script == NULL && !variable->complete;
  const Case *local = blurred ? NULL : find_case (m, m->place.scope, variable, &blurred);
  if (blurred || (local != NULL && local->value != NULL))
    return value_of (local, blurred, name);
  /* A name with an unknown part is known only if it was set with the same part. */
  if (vc_cmake_gap (name) != VC_GAP_NONE)
    return vc_cmake_value_new_gap (VC_GAP_UNKNOWN, name);

  const Case *cached = find_case (m, m->place.cache, variable, &blurred);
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

VcWhen
vc_machine_where_defined (VcMachine *m, const char *name)
{
  VcWhen defined = VC_NEVER;
  for (VcPasses passes = vc_passes_begin (m); vc_passes_next (m, &passes);)
    {
      g_autoptr (VcCmakeValue) value = vc_machine_get_in (m, m->place.scope, name);
      if (value != NULL)
        defined = vc_when_or (m->logic, defined, m->when);
    }
  return defined;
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
  const VcCmakeBinding *binding = find_binding (variable_named (m, name), m->place.scope);
  const Case *last = binding != NULL ? &binding->cases[binding->count - 1] : NULL;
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
