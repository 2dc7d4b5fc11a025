#include "package/groups.h"

/* Union-find: @leaders maps each step to another one in its group, or to itself if it leads the
 * group. */
static guint
leader_of (guint *leaders, guint index)
{
  while (leaders[index] != index)
    {
      leaders[index] = leaders[leaders[index]];
      index = leaders[index];
    }
  return index;
}

static void
join (guint *leaders, guint a, guint b)
{
  guint leader = leader_of (leaders, a);
  leaders[leader] = leader_of (leaders, b);
}

void
vc_steps_group (const GPtrArray *steps)
{
  g_autofree guint *leaders = g_new (guint, steps->len);
  for (guint i = 0; i < steps->len; i++)
    leaders[i] = i;

  g_autoptr (GHashTable) last_user = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < steps->len; i++)
    {
      VcStep *step = steps->pdata[i];
      for (guint j = 0; j < step->paths->len; j++)
        {
          const VcStep *user = g_hash_table_lookup (last_user, step->paths->pdata[j]);
          if (user != NULL)
            join (leaders, i, user->position);
          g_hash_table_insert (last_user, step->paths->pdata[j], step);
        }
      /* A `delete` has patterns in place of paths, so it is compared with every step. */
      for (guint j = 0; step->kind == VC_STEP_DELETE && j < steps->len; j++)
        if (vc_steps_overlap (step, steps->pdata[j]))
          join (leaders, i, j);
    }

  g_autofree VcStep **last_of_group = g_new0 (VcStep *, steps->len);
  for (guint i = 0; i < steps->len; i++)
    {
      VcStep *step = steps->pdata[i];
      VcStep **last = &last_of_group[leader_of (leaders, i)];
      step->earlier = *last;
      if (*last != NULL)
        (*last)->later = step;
      *last = step;
    }
}
