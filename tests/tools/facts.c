/*
 * Shows tests what a recording holds.
 *   facts FILE          one JSON object, with an array for each kind of fact
 *   facts FILE text     the GC log text alone
 */
#include "recording/reader.h"
#include "render/json/writer.h"

#include <fcntl.h>

static void write_message(struct json *json, const char *key, const ProtobufCMessage *message);

/* Returns the size of the value. */
static size_t write_value(struct json *json, const char *key, const ProtobufCFieldDescriptor *field,
			  const void *value)
{
	const ProtobufCBinaryData *bytes = value;
	char *text;

	switch (field->type) {
	case PROTOBUF_C_TYPE_MESSAGE:
		write_message(json, key, *(const ProtobufCMessage *const *)value);
		return sizeof(void *);
	case PROTOBUF_C_TYPE_STRING:
		json__string(json, key, *(const char *const *)value);
		return sizeof(void *);
	case PROTOBUF_C_TYPE_BYTES:
		text = xasprintf("%.*s", (int)bytes->len, bytes->data);
		json__string(json, key, text);
		free(text);
		return sizeof(*bytes);
	case PROTOBUF_C_TYPE_BOOL:
		json__bool(json, key, *(const protobuf_c_boolean *)value);
		return sizeof(protobuf_c_boolean);
	case PROTOBUF_C_TYPE_ENUM:
		json__string(
			json, key,
			protobuf_c_enum_descriptor_get_value(field->descriptor, *(const int *)value)
				->name);
		return sizeof(int);
	case PROTOBUF_C_TYPE_UINT32:
	case PROTOBUF_C_TYPE_SINT32:
		json__integer(json, key, *(const int32_t *)value);
		return sizeof(int32_t);
	default:
		json__integer(json, key, *(const int64_t *)value);
		return sizeof(int64_t);
	}
}

static void write_elements(struct json *json, const ProtobufCMessage *message,
			   const ProtobufCFieldDescriptor *field)
{
	const char *base = (const char *)message;
	const char *element = *(const char *const *)(base + field->offset);

	for (size_t left = *(const size_t *)(base + field->quantifier_offset); left; left--)
		element += write_value(json, NULL, field, element);
}

static void write_message(struct json *json, const char *key, const ProtobufCMessage *message)
{
	const char *base = (const char *)message;

	json__object(json, key);
	for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
		const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];

		if (field->label == PROTOBUF_C_LABEL_REPEATED) {
			json__array(json, field->name);
			write_elements(json, message, field);
			json__end(json);
		} else if (!field->quantifier_offset ||
			   *(const protobuf_c_boolean *)(base + field->quantifier_offset)) {
			write_value(json, field->name, field, base + field->offset);
		}
	}
	json__end(json);
}

static void write_text(struct reader *reader)
{
	for (const Rec__Facts *facts; (facts = reader__next_facts(reader));)
		for (size_t i = 0; i < facts->n_logs; i++)
			fwrite(facts->logs[i]->text.data, 1, facts->logs[i]->text.len, stdout);
}

static void write_all(struct reader *reader)
{
	struct json *json = &(struct json){ stdout };

	json__object(json, NULL);
	for (unsigned i = 0; i < rec__facts__descriptor.n_fields; i++) {
		const ProtobufCFieldDescriptor *kind = &rec__facts__descriptor.fields[i];

		json__array(json, kind->name);
		reader__rewind_facts(reader);
		for (const Rec__Facts *facts; (facts = reader__next_facts(reader));)
			write_elements(json, &facts->base, kind);
		json__end(json);
	}
	json__end(json);
}

int main(int argc, char **argv)
{
	struct error error = { "usage: facts FILE [text]" };
	struct reader *reader;

	if (argc < 2 || reader__open(open(argv[1], O_RDONLY), argv[1], &reader, &error)) {
		fprintf(stderr, "%s\n", error.message);
		return EXIT_FAILURE;
	}
	if (argc > 2)
		write_text(reader);
	else
		write_all(reader);
	reader__free(reader);
	return EXIT_SUCCESS;
}
