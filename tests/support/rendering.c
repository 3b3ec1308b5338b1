#include "support/rendering.h"

#include "support/unit.h"

char *rendered_with(renderer *render, const struct report *report, struct render_options options)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	render(report, &options, out);
	fclose(out);
	return text;
}

char *rendered(renderer *render, const struct report *report, enum flame_view view)
{
	return rendered_with(render, report, (struct render_options){ .flame = view });
}

json_object *json_after(char *text, const char *after)
{
	json_tokener *tokener = json_tokener_new();
	json_object *tree = json_tokener_parse_ex(tokener, strstr(text, after) + strlen(after), -1);

	assert_int_equal(json_tokener_get_error(tokener), json_tokener_success);
	json_tokener_free(tokener);
	free(text);
	return tree;
}

json_object *json_of(const struct report *report)
{
	return json_after(rendered(render__json, report, FLAME_WALL), "");
}

json_object *page_data_of(const struct report *report)
{
	return json_after(rendered(render__html, report, FLAME_WALL), "type=\"application/json\">");
}

json_object *value_at(json_object *tree, const char *pointer)
{
	json_object *value = NULL;

	if (json_pointer_get(tree, pointer, &value))
		fail_msg("there is no %s", pointer);
	return value;
}

bool has_value(json_object *tree, const char *pointer)
{
	return json_pointer_get(tree, pointer, NULL) == 0;
}

int64_t integer_at(json_object *tree, const char *pointer)
{
	return json_object_get_int64(value_at(tree, pointer));
}

const char *string_at(json_object *tree, const char *pointer)
{
	return json_object_get_string(value_at(tree, pointer));
}
