/* Many small allocations that are freed together. */
#pragma once

#include <glib.h>

/* Is this a build for libFuzzer? */
#if g_macro__has_feature(coverage_sanitizer)
#define VC_FUZZING 1
#else
#define VC_FUZZING 0
#endif

typedef struct VcArenaBlock VcArenaBlock;
struct VcArenaBlock
{
  VcArenaBlock *older;
  gsize size;
  _Alignas(8) char data[];
};

/* Starts zeroed. */
typedef struct
{
  VcArenaBlock *blocks;
  char *next;
  gsize left;
  gsize used; /* bytes handed out so far */
} VcArena;

/* Zeroed, and aligned for pointers and 64-bit integers. */
gpointer vc_arena_alloc (VcArena *arena, gsize size) G_GNUC_MALLOC;
#define vc_arena_new(arena, type, count) ((type *) vc_arena_alloc (arena, sizeof (type) * (count)))

/* A copy of @size bytes, followed by a NUL. */
gpointer vc_arena_copy (VcArena *arena, const void *data, gsize size);

void vc_arena_clear (VcArena *arena);
