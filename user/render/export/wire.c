#include "render/export/wire.h"

#include <endian.h>

#define VARINT 0
#define FIXED_64 1
#define DELIMITED 2
#define LONGEST_VARINT 10

static inline void put_varint(struct wire *wire, uint64_t value)
{
	uint8_t *at = arraddnptr(wire->bytes, LONGEST_VARINT);

	for (; value >= 0x80; value >>= 7)
		*at++ = value | 0x80;
	*at++ = value;
	arr_truncate(wire->bytes, at - wire->bytes);
}

void wire__integer(struct wire *wire, int field, int64_t value)
{
	put_varint(wire, field << 3 | VARINT);
	put_varint(wire, value);
}

void wire__double(struct wire *wire, int field, double value)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	bits = htole64(bits);
	put_varint(wire, field << 3 | FIXED_64);
	arr_append(wire->bytes, &bits, sizeof(bits));
}

void wire__string(struct wire *wire, int field, const char *text)
{
	if (!text)
		return;
	size_t length = strlen(text);

	put_varint(wire, field << 3 | DELIMITED);
	put_varint(wire, length);
	arr_append(wire->bytes, text, length);
}

void wire__packed(struct wire *wire, int field, const int64_t *values, size_t count)
{
	if (!count)
		return;
	wire__open(wire, field);
	for (size_t i = 0; i < count; i++)
		put_varint(wire, values[i]);
	wire__close(wire);
}

void wire__open(struct wire *wire, int field)
{
	put_varint(wire, field << 3 | DELIMITED);
	wire->starts[wire->depth++] = arrlenu(wire->bytes);
	arrput(wire->bytes, 0);
}

/* One byte was left for the length. A message that needs more is moved up. */
void wire__close(struct wire *wire)
{
	size_t at = wire->starts[--wire->depth], length = arrlenu(wire->bytes) - at - 1;

	for (; length >= 0x80; length >>= 7, at++)
		arrins(wire->bytes, at, length | 0x80);
	wire->bytes[at] = length;
}
