#include "jobs/check/row.h"

#include "base/error.h"

static void
turning_point_free (gpointer data)
{
  VcTurningPoint *point = data;
  g_free (point->subject);
  g_free (point);
}

static void
doubt_free (gpointer data)
{
  VcDoubt *doubt = data;
  g_free (doubt->path);
  g_free (doubt->why);
  g_free (doubt);
}

VcRow *
vc_row_new (VcOutcome *outcome)
{
  VcRow *row = g_new0 (VcRow, 1);
  row->outcome = vc_outcome_ref (outcome);
  row->history = g_ptr_array_new_with_free_func (turning_point_free);
  row->causes = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) vc_commit_free);
  row->doubts = g_ptr_array_new_with_free_func (doubt_free);
  const GPtrArray *doubts = vc_outcome_doubts (outcome);
  for (guint i = 0; i < doubts->len; i++)
    {
      VcDoubt *doubt = g_memdup2 (doubts->pdata[i], sizeof *doubt);
      doubt->path = g_strdup (doubt->path);
      doubt->why = g_strdup (doubt->why);
      g_ptr_array_add (row->doubts, doubt);
    }
  return row;
}

VcRow *
vc_row_of_failure (const char *path, const GError *failure)
{
  g_autoptr (VcOutcome) outcome = vc_outcome_new ();
  vc_outcome_set (outcome, VC_VERDICT_ERROR, g_strdup (vc_error_text (failure)));
  VcRow *row = vc_row_new (outcome);
  row->against = g_strdup ("unknown");
  row->step = g_strdup (VC_ALL_STEPS);
  row->file = g_canonicalize_filename (path, NULL);
  row->line = 1;
  row->failure = g_error_copy (failure);
  return row;
}

void
vc_row_free (VcRow *row)
{
  g_free (row->source);
  g_free (row->dependency);
  g_free (row->against);
  g_free (row->step);
  g_free (row->options);
  g_free (row->file);
  vc_outcome_unref (row->outcome);
  g_clear_error (&row->failure);
  g_ptr_array_unref (row->history);
  g_ptr_array_unref (row->doubts);
  g_hash_table_unref (row->causes);
  g_free (row);
}

void
vc_row_add_turning_point (VcRow *row, const VcCommit *commit, VcVerdict verdict)
{
  VcTurningPoint *point = g_new (VcTurningPoint, 1);
  *point = (VcTurningPoint){ commit->id, g_strdup (commit->subject), verdict };
  g_ptr_array_add (row->history, point);
}

guint
vc_rows_count (const GPtrArray *rows, VcVerdicts verdicts)
{
  guint count = 0;
  for (guint i = 0; i < rows->len; i++)
    count += vc_verdict_in (((const VcRow *) rows->pdata[i])->outcome->verdict, verdicts);
  return count;
}
