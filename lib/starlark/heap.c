/* Mark and sweep. A chunk is a row of cells of one size, and a large allocation has its own. */
#include "starlark/heap.h"

#include <stdint.h>
#include <string.h>

/* With AddressSanitizer, collections come often and any use of a freed cell is reported. */
#if defined(__SANITIZE_ADDRESS__) || g_macro__has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#define LEAST_GROWTH (16 << 10)
#define GROWTH_SHARE 16
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void) 0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void) 0)
#define LEAST_GROWTH (8 << 20)
#define GROWTH_SHARE 1
#endif

#define GRAIN 16
#define CHUNK_BYTES (32 << 10)

typedef enum
{
  CELL_FREE,
  CELL_USED,
  CELL_REACHED,
} CellState;

struct VcChunk
{
  char *cells;
  gsize cell_size;
  guint count;
  guint next_cell; /* none before it is free */
  VcHeapContents contents;
  VcChunk *next_open;
  guint8 states[];
};

static void
chunk_free (gpointer data)
{
  VcChunk *chunk = data;
  g_free (chunk->cells);
  g_free (chunk);
}

void
vc_heap_init (VcHeap *heap)
{
  *heap = (VcHeap){ .chunks = g_ptr_array_new_with_free_func (chunk_free), .due = LEAST_GROWTH };
}

void
vc_heap_clear (VcHeap *heap)
{
  g_ptr_array_unref (heap->chunks);
  g_free (heap->held);
}

void
vc_heap_hold (VcHeap *heap, gconstpointer pointer)
{
  if (heap->held_count == heap->held_size)
    {
      heap->held_size = 2 * heap->held_size + 256;
      heap->held = g_renew (gconstpointer, heap->held, heap->held_size);
    }
  heap->held[heap->held_count++] = pointer;
}

static VcChunk *
add_chunk (VcHeap *heap, gsize cell_size, guint count, VcHeapContents contents)
{
  VcChunk *chunk = g_malloc0 (sizeof *chunk + count);
  chunk->cells = g_malloc (cell_size * count);
  chunk->cell_size = cell_size;
  chunk->count = count;
  chunk->contents = contents;
  ASAN_POISON_MEMORY_REGION (chunk->cells, cell_size * count);
  g_ptr_array_add (heap->chunks, chunk);
  return chunk;
}

/* A chunk whose next cell is free. */
static VcChunk *
find_room (VcHeap *heap, gsize grains, VcHeapContents contents)
{
  gsize size = grains * GRAIN;
  if (grains > VC_HEAP_SIZES)
    return add_chunk (heap, size, 1, contents);
  VcChunk **open = &heap->open[contents][grains];
  for (VcChunk *chunk; (chunk = *open) != NULL; *open = chunk->next_open)
    for (; chunk->next_cell < chunk->count; chunk->next_cell++)
      if (chunk->states[chunk->next_cell] == CELL_FREE)
        return chunk;
  return *open = add_chunk (heap, size, (guint) (CHUNK_BYTES / size), contents);
}

gpointer
vc_heap_alloc (VcHeap *heap, gsize size, VcHeapContents contents)
{
  VcChunk *chunk = find_room (heap, (MAX (size, 1) + GRAIN - 1) / GRAIN, contents);
  char *cell = chunk->cells + chunk->next_cell * chunk->cell_size;
  chunk->states[chunk->next_cell++] = CELL_USED;
  heap->used += chunk->cell_size;
  vc_heap_hold (heap, cell);
  ASAN_UNPOISON_MEMORY_REGION (cell, chunk->cell_size);
  return memset (cell, 0, chunk->cell_size);
}

char *
vc_heap_text (VcHeap *heap, const char *text, gsize length)
{
  char *copy = vc_heap_alloc (heap, length + 1, VC_HEAP_TEXT);
  return length > 0 ? memcpy (copy, text, length) : copy;
}

static int
compare_chunks (gconstpointer a, gconstpointer b)
{
  guintptr first = (guintptr) (*(VcChunk *const *) a)->cells;
  guintptr second = (guintptr) (*(VcChunk *const *) b)->cells;
  return (first > second) - (first < second);
}

/* Finds chunks by address. */
typedef struct
{
  const GPtrArray *chunks; /* in the order of their cells */
  guintptr *starts;        /* of each one's cells, and then the highest address */
  guint guesses[4096];     /* the last answer for each page, as far as they do not collide */
} Map;

/* The last chunk that starts at or before @address, which must not lie before them all. */
static VcChunk *
find_chunk (Map *map, guintptr address)
{
  guint *index = &map->guesses[address / 4096 % G_N_ELEMENTS (map->guesses)];
  if (address < map->starts[*index] || address >= map->starts[*index + 1])
    {
      *index = 0;
      for (guint count = map->chunks->len; count > 1; count -= count / 2)
        *index += map->starts[*index + count / 2] <= address ? count / 2 : 0;
    }
  return map->chunks->pdata[*index];
}

/* Marks the cells that @root points into, and adds those that were not marked before to @roots. */
static void
mark (Map *map, VcRoot root, GArray *roots)
{
  for (gsize at = 0; at + sizeof (guintptr) <= root.size; at += sizeof (guintptr))
    {
      guintptr address;
      memcpy (&address, (const char *) root.start + at, sizeof address);
      if (address < map->starts[0])
        continue;
      VcChunk *chunk = find_chunk (map, address);
      gsize offset = address - (guintptr) chunk->cells;
      if (offset >= chunk->cell_size * chunk->count)
        continue;
      gsize index = offset / chunk->cell_size;
      if (chunk->states[index] != CELL_USED)
        continue;
      chunk->states[index] = CELL_REACHED;
      VcRoot cell = { chunk->cells + index * chunk->cell_size, chunk->cell_size };
      if (chunk->contents == VC_HEAP_POINTERS)
        g_array_append_val (roots, cell);
    }
}

/* Gives the number of cells that stay. */
static guint
sweep_chunk (VcChunk *chunk)
{
  guint kept = 0;
  for (guint i = 0; i < chunk->count; i++)
    {
      gboolean reached = chunk->states[i] == CELL_REACHED;
      chunk->states[i] = reached ? CELL_USED : CELL_FREE;
      kept += (guint) reached;
      if (!reached)
        ASAN_POISON_MEMORY_REGION (chunk->cells + i * chunk->cell_size, chunk->cell_size);
    }
  chunk->next_cell = 0;
  return kept;
}

static void
sweep (VcHeap *heap)
{
  memset (heap->open, 0, sizeof heap->open);
  heap->used = 0;
  for (guint i = heap->chunks->len; i-- > 0;)
    {
      VcChunk *chunk = heap->chunks->pdata[i];
      guint kept = sweep_chunk (chunk);
      heap->used += kept * chunk->cell_size;
      if (kept == 0)
        g_ptr_array_remove_index_fast (heap->chunks, i);
      else if (kept < chunk->count)
        {
          VcChunk **open = &heap->open[chunk->contents][chunk->cell_size / GRAIN];
          chunk->next_open = *open;
          *open = chunk;
        }
    }
}

void
vc_heap_collect (VcHeap *heap, GArray *roots)
{
  if (heap->chunks->len == 0)
    return;
  g_ptr_array_sort (heap->chunks, compare_chunks);
  g_autofree guintptr *starts = g_new0 (guintptr, heap->chunks->len + 1);
  for (guint i = 0; i < heap->chunks->len; i++)
    starts[i] = (guintptr) ((VcChunk *) heap->chunks->pdata[i])->cells;
  starts[heap->chunks->len] = UINTPTR_MAX;
  Map map = { .chunks = heap->chunks, .starts = starts };

  VcRoot held = { heap->held, heap->held_count * sizeof *heap->held };
  g_array_append_val (roots, held);
  gsize searched = 0;
  while (roots->len > 0)
    {
      VcRoot root = g_array_index (roots, VcRoot, roots->len - 1);
      g_array_set_size (roots, roots->len - 1);
      mark (&map, root, roots);
      searched += root.size;
    }
  sweep (heap);
  /* The next one comes late enough that all collections together take linear time. */
  heap->due = heap->used + MAX (LEAST_GROWTH, searched / GROWTH_SHARE);
}
