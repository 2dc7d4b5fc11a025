/* Jansson, with text that may be NULL or not UTF-8. */
#pragma once

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC (json_t, json_decref)

/* null for NULL. Bytes that are not UTF-8 become U+FFFD. */
json_t *vc_json_text (const char *text);

/* An array of the first @count of @texts, or up to a NULL if @count is -1. @texts may be NULL. */
json_t *vc_json_texts (char *const *texts, gssize count);

/* The string under @key, or NULL. */
const char *vc_json_get_text (const json_t *object, const char *key);

/* Indented, with a final newline. */
char *vc_json_dump (const json_t *json);
