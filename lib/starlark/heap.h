/* Memory that is freed once nothing points to it.
 *
 * Any word that holds an address inside an allocation counts as a pointer to it, so the collector
 * needs no types. It never looks at the C stack. Instead each new allocation is "held" on a stack
 * of its own, until the code that is running releases all that was held after some point. */
#pragma once

#include <glib.h>

/* Allocations of up to this many times 16 bytes share their chunks. */
#define VC_HEAP_SIZES 64

typedef struct VcChunk VcChunk;

typedef struct
{
  GPtrArray *chunks;
  VcChunk *open[2][VC_HEAP_SIZES + 1]; /* those with room, by contents and size */
  gconstpointer *held;
  gsize held_count, held_size;
  gsize used; /* bytes, with the garbage since the last collection */
  gsize due;  /* collect when @used gets here */
} VcHeap;

typedef enum
{
  VC_HEAP_POINTERS,
  VC_HEAP_TEXT, /* keeps nothing else alive */
} VcHeapContents;

/* Memory outside the heap that may point into it. */
typedef struct
{
  gconstpointer start;
  gsize size;
} VcRoot;

void vc_heap_init (VcHeap *heap);
void vc_heap_clear (VcHeap *heap);

/* Zeroed and held. */
gpointer vc_heap_alloc (VcHeap *heap, gsize size, VcHeapContents contents);
#define vc_heap_new(heap, type, count)                                                             \
  ((type *) vc_heap_alloc (heap, sizeof (type) * (count), VC_HEAP_POINTERS))

/* A copy of @length bytes, followed by a NUL. */
char *vc_heap_text (VcHeap *heap, const char *text, gsize length);

void vc_heap_hold (VcHeap *heap, gconstpointer pointer);

/* Lets go of all but the first @held_count that are held. */
static inline void
vc_heap_release (VcHeap *heap, gsize held_count)
{
  heap->held_count = held_count;
}

/* Frees all that cannot be reached from what is held or from @roots, an array of VcRoot. This uses
 * the array up. */
void vc_heap_collect (VcHeap *heap, GArray *roots);
