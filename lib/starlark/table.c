/* Entries are kept in the order of insertion. Small tables are searched in that order, and the
 * others through open-addressed slots that hold an entry's index plus one. */
#include "starlark/interpreter.h"

#include <string.h>

#define SMALL_TABLE 8

static guint32
hash_text (const char *text, gsize length)
{
  guint32 hash = 2166136261U;
  for (gsize i = 0; i < length; i++)
    hash = (hash ^ (guchar) text[i]) * 16777619U;
  return hash;
}

static VcBinding
entry_for_name (const char *name)
{
  gsize length = strlen (name);
  return (VcBinding){ .text = name, .length = length, .hash = hash_text (name, length) };
}

static VcValue *entry_for_key (VcEval *eval, VcValue *key, VcBinding *entry);

/* Gives the unknown value among the fields, if there is one. A list in a struct may be frozen, and
 * then it can be part of a key. */
static VcValue *
hash_fields (VcEval *eval, const VcTable *fields, guint32 *hash)
{
  for (VcBinding *field = NULL; (field = vc_table_next (fields, field)) != NULL;)
    {
      VcValueKind kind = field->value->kind;
      VcBinding item = { 0 };
      VcValue *unknown = kind <= VC_VALUE_STRING || kind == VC_VALUE_OBJECT
                             ? entry_for_key (eval, field->value, &item)
                             : NULL;
      if (unknown != NULL)
        return unknown;
      *hash += field->hash ^ item.hash;
    }
  return NULL;
}

/* Gives an unknown value if @key cannot be one. */
static VcValue *
entry_for_key (VcEval *eval, VcValue *key, VcBinding *entry)
{
  *entry = (VcBinding){ .key = key };
  if (vc_is_unknown (key) || !vc_eval_enter (eval))
    return vc_is_unknown (key) ? key : eval->stopped;
  VcValue *unknown = NULL;
  const char *text = vc_value_text (eval, key);
  if (key->kind == VC_VALUE_STRING)
    {
      vc_eval_spend (eval, key->length / 16, 0);
      *entry = (VcBinding){ text, key, NULL, key->length, hash_text (text, key->length) };
    }
  else if (text != NULL)
    unknown = entry_for_key (eval, key->string, entry);
  else if (key->kind <= VC_VALUE_FLOAT)
    {
      /* A float is the same key as the integer that it equals. */
      gint64 number = key->kind != VC_VALUE_FLOAT ? key->number : 0;
      if (key->kind == VC_VALUE_FLOAT)
        vc_float_truncate (key->real, &number);
      entry->hash = hash_text ((const char *) &number, sizeof number);
    }
  else if (vc_is_object (key, &vc_struct_class))
    unknown = hash_fields (eval, &key->table, &entry->hash);
  else if (key->kind == VC_VALUE_LIST || key->kind == VC_VALUE_DICT || key->kind == VC_VALUE_SET)
    unknown = vc_eval_mistake (eval, "a %s cannot be a key", vc_value_type (key));
  for (gsize i = 0; key->kind == VC_VALUE_TUPLE && unknown == NULL && i < key->length; i++)
    {
      VcBinding item;
      unknown = entry_for_key (eval, key->items[i], &item);
      entry->hash = entry->hash * 31 + item.hash;
    }
  entry->key = key;
  entry->text = key->kind == VC_VALUE_STRING ? text : NULL;
  eval->nesting--;
  return unknown;
}

static gboolean
matches (VcEval *eval, const VcBinding *entry, const VcBinding *wanted)
{
  if (entry->hash != wanted->hash || entry->value == NULL)
    return FALSE;
  if (entry->text == NULL || wanted->text == NULL)
    return entry->text == wanted->text
           && vc_value_truth (vc_value_equal (eval, entry->key, wanted->key));
  return entry->length == wanted->length && memcmp (entry->text, wanted->text, entry->length) == 0;
}

/* @eval is NULL for a name. */
static VcBinding *
find (VcEval *eval, const VcTable *table, const VcBinding *wanted)
{
  for (guint32 i = 0; table->slots == NULL && i < table->end; i++)
    if (matches (eval, &table->entries[i], wanted))
      return &table->entries[i];
  guint32 mask = 2 * table->size - 1;
  for (guint32 slot = wanted->hash & mask; table->slots != NULL && table->slots[slot] != 0;
       slot = (slot + 1) & mask)
    {
      guint32 index = table->slots[slot] - 1;
      /* A copy of a table shares its slots, and does not see what was added later. */
      if (index < table->end && matches (eval, &table->entries[index], wanted))
        return &table->entries[index];
      if (eval != NULL && !vc_eval_spend (eval, 1, 0))
        break;
    }
  return NULL;
}

static void
append (VcEval *eval, VcTable *table, const VcBinding *entry)
{
  table->entries[table->end++] = *entry;
  table->count++;
  if (table->slots == NULL)
    return;
  guint32 mask = 2 * table->size - 1, slot = entry->hash & mask;
  for (; table->slots[slot] != 0; slot = (slot + 1) & mask)
    eval->steps++;
  table->slots[slot] = table->end;
}

static void
make_room (VcEval *eval, VcTable *table)
{
  VcTable old = *table;
  *table = (VcTable){ .size = 4 };
  while (table->size < 2 * old.count)
    table->size *= 2;
  table->entries = vc_heap_new (&eval->heap, VcBinding, table->size);
  if (table->size > SMALL_TABLE)
    table->slots
        = vc_heap_alloc (&eval->heap, 2 * sizeof *table->slots * table->size, VC_HEAP_TEXT);
  for (VcBinding *entry = NULL; (entry = vc_table_next (&old, entry)) != NULL;)
    append (eval, table, entry);
}

static void
put (VcEval *eval, VcTable *table, VcBinding wanted, VcValue *value)
{
  VcBinding *entry = find (eval, table, &wanted);
  if (entry != NULL)
    {
      entry->value = value;
      table->count -= value == NULL;
      while (table->first < table->end && table->entries[table->first].value == NULL)
        table->first++;
      /* Loops must not wade through removed entries. */
      if (table->end - table->first > 4 * table->count + SMALL_TABLE)
        make_room (eval, table);
    }
  else if (value != NULL)
    {
      if (table->end == table->size)
        make_room (eval, table);
      wanted.value = value;
      append (eval, table, &wanted);
    }
}

VcValue *
vc_table_get (const VcTable *table, const char *name)
{
  VcBinding wanted = entry_for_name (name);
  const VcBinding *entry = find (NULL, table, &wanted);
  return entry != NULL ? entry->value : NULL;
}

VcValue *
vc_scope_lookup (const VcScope *scope, const char *name)
{
  VcBinding wanted = entry_for_name (name);
  for (const VcBinding *entry; scope != NULL; scope = scope->parent)
    if ((entry = find (NULL, &scope->names, &wanted)) != NULL)
      return entry->value;
  return NULL;
}

void
vc_table_set (VcEval *eval, VcTable *table, const char *name, VcValue *value)
{
  put (eval, table, entry_for_name (name), value);
}

VcValue *
vc_table_lookup (VcEval *eval, const VcTable *table, VcValue *key)
{
  VcBinding wanted;
  VcValue *unknown = entry_for_key (eval, key, &wanted);
  const VcBinding *entry = unknown == NULL ? find (eval, table, &wanted) : NULL;
  return entry != NULL ? entry->value : unknown;
}

VcValue *
vc_table_insert (VcEval *eval, VcTable *table, VcValue *key, VcValue *value)
{
  VcBinding wanted;
  VcValue *unknown = entry_for_key (eval, key, &wanted);
  if (unknown == NULL)
    put (eval, table, wanted, value);
  return unknown;
}

void
vc_table_update (VcEval *eval, VcTable *table, const VcTable *more)
{
  for (VcBinding *entry = NULL;
       (entry = vc_table_next (more, entry)) != NULL && vc_eval_spend (eval, 1, 0);)
    put (eval, table, *entry, entry->value);
}

VcBinding *
vc_table_next (const VcTable *table, const VcBinding *entry)
{
  for (gsize i = entry != NULL ? (gsize) (entry - table->entries) + 1 : table->first;
       i < table->end; i++)
    if (table->entries[i].value != NULL)
      return &table->entries[i];
  return NULL;
}

VcValue *
vc_binding_key (VcEval *eval, VcBinding *entry)
{
  if (entry->key == NULL)
    entry->key = vc_value_string (eval, entry->text);
  return entry->key;
}
