/* Each mail's change to the base is merged into the new tree in turn. Where that conflicts, the
 * file is taken from the other end: the wanted result, with the later mails merged out of it. */
#include "merge/mails.h"

#include "base/error.h"
#include "patch/apply.h"
#include "patch/diff.h"
#include "patch/select.h"
#include "tree/changes.h"

typedef struct
{
  const VcPatch *patch;
  VcTree *before;      /* the base with the earlier mails */
  VcOverlay *after;    /* that with this one */
  VcOverlay *wanted;   /* the wanted result without the later mails */
  GHashTable *unknown; /* the paths of @wanted that they could not be merged out of */
} Mail;

static void
mail_clear (gpointer data)
{
  Mail *mail = data;

  g_clear_pointer (&mail->after, vc_overlay_unref);
  g_clear_pointer (&mail->wanted, vc_overlay_unref);
  g_clear_pointer (&mail->unknown, g_hash_table_unref);
}

static Mail *
mail_at (const GArray *mails, guint index)
{
  return &g_array_index (mails, Mail, index);
}

static GArray *
new_mails (const GPtrArray *parts)
{
  GArray *mails = g_array_new (FALSE, FALSE, sizeof (Mail));
  g_array_set_clear_func (mails, mail_clear);
  for (guint i = 0; i < parts->len; i++)
    {
      Mail mail = { parts->pdata[i],
                    .unknown = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };
      g_array_append_val (mails, mail);
    }
  return mails;
}

/* @tree as it is before @changes, or after them. */
static VcOverlay *
tree_with (VcTree *tree, const GPtrArray *changes, gboolean before, GError **error)
{
  g_autoptr (VcOverlay) overlay = vc_overlay_new (tree);
  return vc_changes_replay (changes, before, overlay, error) ? g_steal_pointer (&overlay) : NULL;
}

static gboolean
refuse (const VcPatch *patch, const char *reason, GError **error)
{
  vc_error_set_at (error, VC_ERROR_CONFLICT, patch->name, 0,
                   "its mails cannot be kept apart, since %s", reason);
  vc_error_hint (error, "give each mail a file and a step of its own; `git mailsplit` does that");
  return FALSE;
}

static gboolean
run_on_base (const VcRefresh *refresh, const GArray *mails, VcTree *base, GError **error)
{
  for (guint i = 0; i < mails->len; i++)
    {
      Mail *mail = mail_at (mails, i);
      mail->before = i > 0 ? vc_overlay_tree (mail_at (mails, i - 1)->after) : base;
      mail->after = vc_overlay_new (mail->before);
      VcVerdict verdict;
      if (refresh->options->reverse
          || !vc_patch_apply (mail->patch, refresh->options, mail->after, &verdict, NULL, NULL))
        return refuse (refresh->patch, "they do not apply one by one", error);
    }
  return TRUE;
}

/* Sets what is wanted after the mail before @later. */
static gboolean
merge_out (const Mail *later, Mail *mail, GError **error)
{
  g_autoptr (GPtrArray) made = vc_overlay_changes (later->after);
  g_autoptr (VcOverlay) undone = tree_with (vc_overlay_tree (later->after), made, TRUE, error);
  g_autoptr (GPtrArray) undo = undone != NULL ? vc_overlay_changes (undone) : NULL;
  VcTree *wanted = vc_overlay_tree (later->wanted);
  g_autoptr (VcMerge) merge = undo != NULL ? vc_merge (vc_overlay_tree (later->after), undo, wanted,
                                                       VC_RULES_ADJACENT, error)
                                           : NULL;
  if (merge == NULL)
    return FALSE;
  mail->wanted = vc_overlay_new (wanted);
  vc_overlay_take (mail->wanted, merge->changes);
  GHashTableIter iter;
  g_hash_table_iter_init (&iter, later->unknown);
  for (gpointer path; g_hash_table_iter_next (&iter, &path, NULL);)
    g_hash_table_add (mail->unknown, g_strdup (path));
  for (guint i = 0; i < merge->conflicts->len; i++)
    g_hash_table_add (mail->unknown,
                      g_strdup (((const VcMergedFile *) merge->conflicts->pdata[i])->path));
  return TRUE;
}

static gboolean
work_back (const VcRefresh *refresh, const GArray *mails, GError **error)
{
  Mail *last = mail_at (mails, mails->len - 1);
  if ((last->wanted = tree_with (refresh->tree, refresh->changes, FALSE, error)) == NULL)
    return FALSE;
  for (guint i = mails->len - 1; i > 0; i--)
    if (!merge_out (mail_at (mails, i), mail_at (mails, i - 1), error))
      return FALSE;
  return TRUE;
}

static gboolean
take_file (VcOverlay *part, VcOverlay *from, const char *path, GError **error)
{
  g_autoptr (VcFile) file = NULL;
  return vc_tree_read (vc_overlay_tree (from), path, &file, error)
         && vc_overlay_set (part, path, file, error);
}

/* Makes the change of @mail, which is not the last, in @part. */
static gboolean
merge_in (const VcRefresh *refresh, const Mail *mail, VcOverlay *part, GError **error)
{
  g_autoptr (GPtrArray) made = vc_overlay_changes (mail->after);
  g_autoptr (VcMerge) merge
      = vc_merge (mail->before, made, vc_overlay_tree (part), VC_RULES_ADJACENT, error);
  if (merge == NULL)
    return FALSE;
  vc_overlay_take (part, merge->changes);
  for (guint i = 0; i < merge->conflicts->len; i++)
    {
      const char *path = ((const VcMergedFile *) merge->conflicts->pdata[i])->path;
      if (g_hash_table_contains (mail->unknown, path))
        {
          g_autofree char *reason = g_strdup_printf ("more than one conflicts in %s", path);
          return refuse (refresh->patch, reason, error);
        }
      if (!take_file (part, mail->wanted, path, error))
        return FALSE;
    }
  return TRUE;
}

/* Makes all that is still missing in @part, whose base is @so_far. */
static gboolean
finish (const VcRefresh *refresh, VcOverlay *so_far, VcOverlay *part, GError **error)
{
  g_autoptr (GPtrArray) earlier = vc_overlay_changes (so_far);
  return vc_changes_replay (earlier, TRUE, part, error)
         && vc_changes_replay (refresh->changes, FALSE, part, error);
}

static GBytes *
write_mails (const VcRefresh *refresh, const GArray *mails, VcTree *start,
             const VcPatchOptions *options, guint *emptied, GError **error)
{
  g_autoptr (VcOverlay) so_far = vc_overlay_new (start);
  g_autoptr (GString) text = g_string_new (NULL);
  for (guint i = 0; i < mails->len; i++)
    {
      const Mail *mail = mail_at (mails, i);
      g_autoptr (VcOverlay) part = vc_overlay_new (vc_overlay_tree (so_far));
      gboolean made = i + 1 < mails->len ? merge_in (refresh, mail, part, error)
                                         : finish (refresh, so_far, part, error);
      g_autoptr (GPtrArray) changes = made ? vc_overlay_changes (part) : NULL;
      g_autoptr (GBytes) written
          = made ? vc_diff_refresh (changes, mail->patch, options, error) : NULL;
      if (written == NULL)
        return NULL;
      *emptied += changes->len == 0;
      gsize size;
      const char *data = vc_text_of (written, &size);
      if (text->len > 0 && size > 0)
        g_string_append_c (text, '\n');
      g_string_append_len (text, data, (gssize) size);
      vc_overlay_fold (part, so_far);
    }
  VcSpan last = refresh->patch->last_words;
  if (text->len > 0 && last.end > last.start)
    g_string_append_printf (text, "\n%.*s", (int) (last.end - last.start),
                            vc_text_of (refresh->patch->text, NULL) + last.start);
  return g_string_free_to_bytes (g_steal_pointer (&text));
}

/* Each mail was proved on its own. This proves that they are still read as they were written. */
static gboolean
prove (const VcRefresh *refresh, GBytes *text, VcTree *start, const VcPatchOptions *options,
       GError **error)
{
  g_autoptr (VcPatch) patch = vc_patch_parse (text, refresh->patch->name, NULL);
  g_autoptr (VcOverlay) overlay = vc_overlay_new (start);
  VcVerdict verdict;
  gboolean applies
      = patch != NULL && vc_patch_apply (patch, options, overlay, &verdict, NULL, NULL);
  g_autoptr (GPtrArray) changes = vc_overlay_changes (overlay);
  return (applies && vc_changes_equal (changes, refresh->changes))
         || refuse (refresh->patch, "together they would give another result", error);
}

GBytes *
vc_mails_refresh (const VcRefresh *refresh, const VcPatchOptions *options, guint *emptied,
                  GError **error)
{
  *emptied = 0;
  g_autoptr (GPtrArray) parts = vc_patch_split (refresh->patch);
  g_autoptr (GArray) mails = new_mails (parts);
  if (mails->len == 0)
    return vc_diff_write (refresh->changes, NULL, options, error);
  if (mails->len == 1 && refresh->patch->last_words.end == 0)
    return vc_diff_refresh (refresh->changes, refresh->patch, options, error);

  g_autoptr (VcOverlay) base = tree_with (refresh->base, refresh->effect, TRUE, error);
  g_autoptr (VcOverlay) start
      = base != NULL ? tree_with (refresh->tree, refresh->changes, TRUE, error) : NULL;
  if (start == NULL || !run_on_base (refresh, mails, vc_overlay_tree (base), error)
      || !work_back (refresh, mails, error))
    return NULL;
  g_autoptr (GBytes) text
      = write_mails (refresh, mails, vc_overlay_tree (start), options, emptied, error);
  return text != NULL && prove (refresh, text, vc_overlay_tree (start), options, error)
             ? g_steal_pointer (&text)
             : NULL;
}
