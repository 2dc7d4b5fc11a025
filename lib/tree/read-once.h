/* A view of a tree that reads each file once, so that all who ask for it share one copy. */
#pragma once

#include "tree/tree.h"

/* For one thread, and for as long as @base does not change. */
VcTree *vc_read_once_tree_new (VcTree *base);
