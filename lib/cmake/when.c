#include "cmake/when.h"

#define MAX_SIZE 300
#define MEMO_SIZE (1 << 14)
/* Operations recurse once for each question. */
#define MAX_NESTING 4000

typedef struct
{
  guint question; /* later questions lie nearer the root; 0 in the two leaves */
  VcWhen no, yes;
  guint distance;
  guint size; /* nodes from here down, up to just past MAX_SIZE; 0 until asked for */
  VcWhen counted_for;
} Node;

typedef struct
{
  VcWhen test, yes, no, result;
} Memo;

/* A place in the hash table of the nodes. It is not a GHashTable, since that would need an
 * allocation for each node, and there may be millions. */
typedef struct
{
  guint hash;
  VcWhen node; /* VC_NEVER if it is free */
} Slot;

struct VcLogic
{
  Node *nodes; /* a VcWhen is a position here */
  guint count, room;
  Slot *slots;
  guint slot_count;     /* a power of two */
  GHashTable *answers;  /* subject and answer to VcWhen */
  GHashTable *answered; /* subject to where it has one of the answers asked about so far */
  guint questions, nesting;
  guint asides, aside; /* how many there have been; the number of this one, or 0 */
  gint64 *budget, thrifty_below;
  Memo memos[MEMO_SIZE];
};

static guint
mix (guint a, guint b, guint c)
{
  guint64 hash = ((guint64) a * 0x9e3779b1u + b) * 0x85ebca6bu + c;
  return (guint) ((hash * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15)) >> 32);
}

/* Pointers to the nodes do not outlive this. */
static VcWhen
add_node (VcLogic *logic, Node node)
{
  if (logic->count == logic->room)
    {
      logic->room = MAX (2 * logic->room, 256);
      logic->nodes = g_renew (Node, logic->nodes, logic->room);
    }
  logic->nodes[logic->count] = node;
  return logic->count++;
}

/* The slot that has the node with these parts, or else the free one where it belongs. */
static Slot *
find_slot (const VcLogic *logic, guint hash, const Node *parts)
{
  for (guint at = hash;; at++)
    {
      Slot *slot = &logic->slots[at & (logic->slot_count - 1)];
      if (slot->node == VC_NEVER)
        return slot;
      const Node *node = &logic->nodes[slot->node];
      if (slot->hash == hash && node->question == parts->question && node->no == parts->no
          && node->yes == parts->yes)
        return slot;
    }
}

static void
double_slots (VcLogic *logic)
{
  g_autofree Slot *old = logic->slots;
  guint old_count = logic->slot_count;
  logic->slot_count *= 2;
  logic->slots = g_new0 (Slot, logic->slot_count);
  for (const Slot *slot = old; slot < old + old_count; slot++)
    if (slot->node != VC_NEVER)
      *find_slot (logic, slot->hash, &logic->nodes[slot->node]) = *slot;
}

VcLogic *
vc_logic_new (gint64 *budget)
{
  VcLogic *logic = g_new0 (VcLogic, 1);
  logic->slot_count = 512;
  logic->slots = g_new0 (Slot, logic->slot_count);
  logic->answers = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  logic->answered = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  logic->budget = budget;
  logic->thrifty_below = *budget - *budget / 8;
  add_node (logic, (Node){ .distance = G_MAXINT });
  add_node (logic, (Node){ .distance = 0 });
  return logic;
}

void
vc_logic_free (VcLogic *logic)
{
  g_hash_table_unref (logic->answered);
  g_hash_table_unref (logic->answers);
  g_free (logic->slots);
  g_free (logic->nodes);
  g_free (logic);
}

guint
vc_when_distance (const VcLogic *logic, VcWhen when)
{
  return logic->nodes[when].distance;
}

static void
count_nodes (const VcLogic *logic, VcWhen when, VcWhen root)
{
  Node *node = &logic->nodes[when];
  if (when <= VC_ALWAYS || node->counted_for == root || logic->nodes[root].size > MAX_SIZE)
    return;
  node->counted_for = root;
  logic->nodes[root].size++;
  count_nodes (logic, node->no, root);
  count_nodes (logic, node->yes, root);
}

gboolean
vc_when_is_intricate (const VcLogic *logic, VcWhen when)
{
  const Node *node = &logic->nodes[when];
  if (node->size == 0)
    {
      count_nodes (logic, when, when);
      *logic->budget -= node->size / 16;
    }
  /* Where the work drags on, less is remembered. */
  return node->size > (*logic->budget > logic->thrifty_below ? MAX_SIZE : MAX_SIZE / 4);
}

static VcWhen
find_node (VcLogic *logic, guint question, VcWhen no, VcWhen yes)
{
  if (no == yes)
    return no;
  Node wanted = { .question = question, .no = no, .yes = yes };
  guint hash = mix (question, no, yes);
  Slot *slot = find_slot (logic, hash, &wanted);
  if (slot->node != VC_NEVER)
    return slot->node;

  *logic->budget -= 4;
  wanted.distance = MIN (logic->nodes[no].distance, logic->nodes[yes].distance + 1);
  VcWhen added = add_node (logic, wanted);
  *slot = (Slot){ hash, added };
  if (logic->count > logic->slot_count / 4 * 3)
    double_slots (logic);
  return added;
}

/* What is left of @when once @question, which is its latest or later still, has @answer. */
static VcWhen
given (const VcLogic *logic, VcWhen when, guint question, gboolean answer)
{
  const Node *node = &logic->nodes[when];
  if (node->question != question)
    return when;
  return answer ? node->yes : node->no;
}

/* @yes where @test holds, and @no elsewhere. */
static VcWhen
choose (VcLogic *logic, VcWhen test, VcWhen yes, VcWhen no)
{
  yes = yes == test ? VC_ALWAYS : yes;
  no = no == test ? VC_NEVER : no;
  if (test <= VC_ALWAYS || yes == no)
    return test == VC_NEVER ? no : yes;
  if (yes == VC_ALWAYS && no == VC_NEVER)
    return test;
  Memo *memo = &logic->memos[mix (test, yes, no) % MEMO_SIZE];
  if (memo->test == test && memo->yes == yes && memo->no == no)
    return memo->result;
  if (logic->nesting == MAX_NESTING)
    *logic->budget = -1;
  if (--*logic->budget < 0)
    return VC_NEVER;

  guint question = MAX (logic->nodes[yes].question, logic->nodes[no].question);
  question = MAX (question, logic->nodes[test].question);
  VcWhen sides[2];
  logic->nesting++;
  for (int side = 0; side < 2; side++)
    sides[side] = choose (logic, given (logic, test, question, side),
                          given (logic, yes, question, side), given (logic, no, question, side));
  logic->nesting--;
  *memo = (Memo){ test, yes, no, find_node (logic, question, sides[0], sides[1]) };
  return memo->result;
}

VcWhen
vc_when_and (VcLogic *logic, VcWhen a, VcWhen b)
{
  return choose (logic, a, b, VC_NEVER);
}

VcWhen
vc_when_or (VcLogic *logic, VcWhen a, VcWhen b)
{
  return choose (logic, a, VC_ALWAYS, b);
}

VcWhen
vc_when_without (VcLogic *logic, VcWhen a, VcWhen b)
{
  return a == b ? VC_NEVER : choose (logic, b, VC_NEVER, a);
}

guint
vc_logic_begin_aside (VcLogic *logic)
{
  logic->aside = ++logic->asides;
  return logic->questions;
}

void
vc_logic_end_aside (VcLogic *logic)
{
  logic->aside = 0;
}

VcWhen
vc_when_as_of (VcLogic *logic, VcWhen when, guint questions)
{
  Node node = logic->nodes[when];
  if (node.question <= questions)
    return when;
  if (logic->nesting == MAX_NESTING)
    *logic->budget = -1;
  if (--*logic->budget < 0)
    return VC_NEVER;

  /* No choice has a test of VC_NEVER, so such memos are free for this. */
  Memo *memo = &logic->memos[mix (VC_NEVER, when, questions) % MEMO_SIZE];
  if (memo->test == VC_NEVER && memo->yes == when && memo->no == questions)
    return memo->result;
  logic->nesting++;
  VcWhen no = vc_when_as_of (logic, node.no, questions);
  VcWhen result = vc_when_or (logic, no, vc_when_as_of (logic, node.yes, questions));
  logic->nesting--;
  *memo = (Memo){ VC_NEVER, when, questions, result };
  return result;
}

VcWhen
vc_when_given (VcLogic *logic, VcWhen when, VcWhen known)
{
  if (when <= VC_ALWAYS || known <= VC_ALWAYS)
    return when;
  if (when == known)
    return VC_ALWAYS;
  /* No choice has a test of VC_ALWAYS either. */
  Memo *memo = &logic->memos[mix (VC_ALWAYS, when, known) % MEMO_SIZE];
  if (memo->test == VC_ALWAYS && memo->yes == when && memo->no == known)
    return memo->result;
  if (logic->nesting == MAX_NESTING)
    *logic->budget = -1;
  if (--*logic->budget < 0)
    return when;

  guint question = MAX (logic->nodes[when].question, logic->nodes[known].question);
  VcWhen sides[2];
  logic->nesting++;
  for (int side = 0; side < 2; side++)
    {
      /* An answer that @known rules out is given the other one's result. */
      gboolean answer = given (logic, known, question, side) != VC_NEVER ? side : !side;
      sides[side] = vc_when_given (logic, given (logic, when, question, answer),
                                   given (logic, known, question, answer));
    }
  logic->nesting--;
  *memo = (Memo){ VC_ALWAYS, when, known, find_node (logic, question, sides[0], sides[1]) };
  return memo->result;
}

VcWhen
vc_when_is (VcLogic *logic, const char *subject, const char *answer)
{
  g_autofree char *own
      = logic->aside != 0 ? g_strdup_printf ("%u %s", logic->aside, subject) : NULL;
  if (own != NULL)
    subject = own;
  g_autofree char *key = g_strconcat (subject, "\n", answer, NULL);
  VcWhen when = GPOINTER_TO_UINT (g_hash_table_lookup (logic->answers, key));
  if (when != VC_NEVER)
    return when;

  VcWhen others = GPOINTER_TO_UINT (g_hash_table_lookup (logic->answered, subject));
  VcWhen fresh = find_node (logic, ++logic->questions, VC_NEVER, VC_ALWAYS);
  when = vc_when_without (logic, fresh, others);
  g_hash_table_insert (logic->answers, g_steal_pointer (&key), GUINT_TO_POINTER (when));
  g_hash_table_insert (logic->answered, g_strdup (subject),
                       GUINT_TO_POINTER (vc_when_or (logic, others, fresh)));
  return when;
}
