/* A view of a tree with some files read ahead, for a tree whose every read is costly. */
#pragma once

#include "tree/tree.h"

/* Reads @paths, which may repeat, on up to @jobs threads. A read that fails is left for whoever
 * asks for that file. @base must not change. */
VcTree *vc_preloaded_tree_new (VcTree *base, const GPtrArray *paths, guint jobs);
