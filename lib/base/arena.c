#include "base/arena.h"

#include <string.h>

#define SMALLEST_BLOCK 4096
#define LARGEST_BLOCK (1 << 20)

gpointer
vc_arena_alloc (VcArena *arena, gsize size)
{
  size = (MAX (size, 1) + 7) & ~(gsize) 7;
  if (size > arena->left)
    {
      /* ASan sees an overrun only at the end of a block. */
      arena->left
          = VC_FUZZING ? size : MAX (size, CLAMP (arena->used / 2, SMALLEST_BLOCK, LARGEST_BLOCK));
      VcArenaBlock *block = g_malloc0 (sizeof *block + arena->left);
      block->older = arena->blocks;
      block->size = arena->left;
      arena->blocks = block;
      arena->next = block->data;
    }
  arena->used += size;
  arena->left -= size;
  arena->next += size;
  return arena->next - size;
}

gpointer
vc_arena_copy (VcArena *arena, const void *data, gsize size)
{
  gpointer copy = vc_arena_alloc (arena, size + 1);
  return size > 0 ? memcpy (copy, data, size) : copy;
}

void
vc_arena_clear (VcArena *arena)
{
  while (arena->blocks != NULL)
    {
      VcArenaBlock *block = arena->blocks;
      arena->blocks = block->older;
      g_free (block);
    }
  *arena = (VcArena){ 0 };
}
