/* What a RECIPE|TREE operand stands for. */
#pragma once

#include <glib.h>

/* Is it a folder? An applied tree often has the name of its recipe, which then comes first: the
 * tree is ./NAME. @operand may be NULL. */
gboolean vc_operand_is_tree (const char *operand);
