/* A build file as nested lists of items, whatever its language. Only merge/lists*.c include this.
 */
#pragma once

#include "base/text.h"
#include "merge/regions.h"

typedef enum
{
  VC_ITEM_VALUE,   /* it is not looked into */
  VC_ITEM_COMMENT, /* one that follows no item on its line */
  VC_ITEM_COMMAS,  /* a Starlark list, dict, call or load */
  VC_ITEM_SUM,     /* a Starlark value as the terms between its plus signs, with its name if any */
  VC_ITEM_WORDS,   /* a CMake command, or one of its keywords with the values */
} VcItemKind;

typedef struct
{
  VcItemKind kind;
  char *key;      /* what it is known by in its list; for a value, the value */
  char *detail;   /* tells it from others of the same key; may be NULL */
  char *head;     /* the function that it calls, or NULL */
  char *sorts_as; /* a string or word of a list, without its quotes; else NULL */
  guint hash;     /* of @key */

  VcSpan span;
  gsize open;  /* its items start after this */
  gsize end;   /* after its comma, if it has one */
  VcSpan note; /* the comment after it on its line; may be empty */

  gboolean has_twin;  /* its list has another item of the same key */
  gboolean is_fixed;  /* its place gives it its meaning, so it cannot come or go */
  gboolean is_last;   /* new items go before it */
  gboolean is_plain;  /* a value that is written out, such as a file's name or a label */
  gboolean any_order; /* the order of its items cannot matter */
  gboolean is_load;
  GPtrArray *items; /* VcListItems; NULL for a value or a comment */

  gconstpointer syntax; /* the VcExpr or VcCmakeCall that holds its items */
  guint first, limit;   /* the children or arguments that it takes up in the one above */
} VcListItem;

typedef struct VcListFile VcListFile;

typedef struct
{
  /* Parses file->bytes, and adds the statements. */
  gboolean (*read) (VcListFile *file);
  GDestroyNotify free_syntax;
  /* Puts @texts, each of one line, before @next in @list, or last if that is NULL. */
  void (*insert) (VcEdits *edits, const VcListFile *file, const VcListItem *list,
                  const VcListItem *next, const char *const *texts);
  void (*remove) (VcEdits *edits, const VcListFile *file, const VcListItem *list,
                  const GPtrArray *items);
} VcListLanguage;

extern const VcListLanguage vc_starlark_lists, vc_cmake_lists;

struct VcListFile
{
  const VcListLanguage *language;
  const char *path;
  GBytes *bytes;
  const char *text;
  gsize size;
  gpointer syntax;
  VcListItem *root; /* Its items are the statements. Their detail is the blocks around them. */
};

/* NULL if @path names no build file, or @bytes do not parse. Borrows @path. */
VcListFile *vc_list_file_read (const char *path, GBytes *bytes);
void vc_list_file_free (VcListFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcListFile, vc_list_file_free)

char *vc_list_file_text (const VcListFile *file, VcSpan span);

/* Adds an item to @list, and takes over @key. */
VcListItem *vc_list_add (VcListItem *list, VcItemKind kind, char *key, VcSpan span);

static inline VcListItem *
vc_list_at (const VcListItem *list, guint index)
{
  return list->items->pdata[index];
}

/* Are they the same item, in two versions of a list? */
gboolean vc_list_items_match (const VcListItem *a, const VcListItem *b);

/* How many items of @list match @item. Sets *@index, unless it is NULL, to that of the last. */
guint vc_list_find (const VcListItem *list, const VcListItem *item, guint *index);

/* Is @next the argument of @option, as in `-include a.h`? Neither has quotes. */
gboolean vc_option_takes (const char *option, const char *next);

/* lists-layout.c */

/* Copies @items of @source to before the item at @index of @list, with their comments. Gives FALSE
 * if they cannot be written there. */
gboolean vc_list_insert (VcEdits *edits, const VcListFile *file, const VcListItem *list,
                         guint index, const VcListFile *source, const GPtrArray *items);

/* Takes @items, which are in their order, out of @list. Gives FALSE if that cannot be done. */
gboolean vc_list_remove (VcEdits *edits, const VcListFile *file, const VcListItem *list,
                         const GPtrArray *items);

/* lists-order.c */

/* The index in upstream's list before which the step's new item at @index belongs. */
guint vc_list_place (const VcListItem *const lists[VC_MERGE_SIDES], guint index);

/* Sorts @items, which go to one place, if upstream's list is to stay sorted. */
void vc_list_sort_like (const VcListItem *const lists[VC_MERGE_SIDES], GPtrArray *items);

/* lists-merge.c */

/* The editors cannot add to a list and remove from it at once, so a merge takes two passes. The
 * first also decides whether the merge can be made. */
typedef enum
{
  VC_PASS_ADD,
  VC_PASS_REMOVE,
} VcListPass;

typedef struct
{
  const VcListFile *files[VC_MERGE_SIDES];
  VcListPass pass;
  VcEdits *edits;    /* to upstream's file */
  const char *doubt; /* the first reason why a person should look */
  gboolean partly;   /* upstream has made one of the changes */
} VcListMerge;

/* Finds the statement @base in upstream, and edits it as the step did to make @step. Gives FALSE if
 * that is more than a change of items, or clashes with upstream's. */
gboolean vc_list_merge (VcListMerge *merge, const VcListItem *base, const VcListItem *step);
