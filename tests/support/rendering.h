/* Renders a report into memory, and reads its JSON back. */
#pragma once

#include <json-c/json.h>

#include "render/render.h"

typedef void renderer(const struct report *, const struct render_options *, FILE *);

/* These return allocated text. */
char *rendered_with(renderer *render, const struct report *report, struct render_options options);
char *rendered(renderer *render, const struct report *report, enum flame_view view);

/* The first JSON value that follows `after`. Frees the text. */
json_object *json_after(char *text, const char *after);
json_object *json_of(const struct report *report);
json_object *page_data_of(const struct report *report);

/* The value at a pointer such as "/jvms/0/pid", which must be there. It is NULL for null. */
json_object *value_at(json_object *tree, const char *pointer);
bool has_value(json_object *tree, const char *pointer);
int64_t integer_at(json_object *tree, const char *pointer);
const char *string_at(json_object *tree, const char *pointer);
