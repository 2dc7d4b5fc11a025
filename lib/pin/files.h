/* The files behind an open pin. */
#pragma once

#include "pin/pin.h"

/* For pin.c: a tree that fetches and opens @pin when it is first used. It may outlive @pin. */
VcTree *vc_pin_tree_new (const VcPin *pin);

/* Fetches the commit of a git pin, with its submodules, and looks whether its tag has moved. */
gboolean vc_pin_fetch_commit (const VcPin *pin, VcFetchFlags flags, GError **error);

/* What is probably the content of @path, if that can be had much faster than by reading the pin's
 * tree; else NULL. It is not verified. */
GBytes *vc_pin_peek (const VcPin *pin, const char *path, guint64 size);
