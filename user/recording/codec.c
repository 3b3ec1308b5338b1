#include "recording/codec.h"

/* An event's first byte. */
enum {
	TAG_KIND = 0x0f,
	TAG_HAS_CPU = 0x10,
	TAG_HAS_PREV = 0x20,
	TAG_HAS_HOW = 0x40,
	TAG_SLEEPING = 0x80, /* the commonest `how` after 0 */
};

static inline uint8_t *put_number(uint8_t *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*out++ = value | 0x80;
	*out++ = value;
	return out;
}

/* Lengths are unpredictable, so the usual ones, up to three bytes, are read without a branch. */
static inline uint64_t get_number(const uint8_t **at)
{
	uint64_t value = 0;
	uint32_t word;

	memcpy(&word, *at, sizeof(word));
	uint32_t last_bytes = ~word & 0x808080;
	if (__builtin_expect(last_bytes != 0, 1)) {
		*at += __builtin_ctz(last_bytes) / 8 + 1;
		word &= last_bytes ^ (last_bytes - 1);
		return (word & 0x7f) | (word >> 1 & 0x3f80) | (word >> 2 & 0x1fc000);
	}
	for (unsigned shift = 0; shift < 64; shift += 7) {
		value |= (uint64_t)(**at & 0x7f) << shift;
		if (*(*at)++ < 0x80)
			break;
	}
	return value;
}

bool encoder__add(struct encoder *encoder, const struct event *event)
{
	struct codec_context *context = &encoder->context;
	uint8_t *first = encoder->payload + sizeof(uint32_t) + encoder->shapes_used;
	uint8_t *out = put_number(first + 1, event->tid), tag = event->kind;

	if (event->cpu != context->cpu) {
		tag |= TAG_HAS_CPU;
		context->cpu = event->cpu;
		out = put_number(out, event->cpu);
	}
	if (event->kind == EVENT_SWITCH) {
		if (event->prev != context->running[event->cpu]) {
			tag |= TAG_HAS_PREV;
			out = put_number(out, event->prev);
		}
		context->running[event->cpu] = event->tid;
	}
	if (event->how == LEAVE_SLEEPING) {
		tag |= TAG_SLEEPING;
	} else if (event->how) {
		tag |= TAG_HAS_HOW;
		*out++ = event->how;
	}
	for (int i = 0; i < event__value_count(event->kind); i++)
		out = put_number(out, MIN(MAX(event->values[i], 0), TIME_LIMIT - 1));
	*first = tag;
	encoder->shapes_used += out - first;

	/* A hypervisor can pause a CPU between taking a stamp and publishing it. */
	int64_t time_ns = MAX(event->time_ns, encoder->latest_ns);
	out = put_number(encoder->times + encoder->times_used, time_ns - context->time_ns);
	encoder->times_used = out - encoder->times;
	context->time_ns = encoder->latest_ns = time_ns;
	return MAX(encoder->shapes_used, encoder->times_used) >= CODEC_STREAM_BYTES;
}

size_t encoder__close(struct encoder *encoder)
{
	uint32_t shapes = encoder->shapes_used;
	size_t times = encoder->times_used;

	if (!shapes)
		return 0;
	memcpy(encoder->payload, &shapes, sizeof(shapes));
	memcpy(encoder->payload + sizeof(shapes) + shapes, encoder->times, times);
	memset(&encoder->context, 0, sizeof(encoder->context));
	encoder->shapes_used = encoder->times_used = 0;
	return sizeof(shapes) + shapes + times;
}

void decoder__start(struct decoder *decoder, const uint8_t *payload, size_t size)
{
	uint32_t shapes;

	memcpy(&shapes, payload, sizeof(shapes));
	memset(decoder, 0, sizeof(*decoder));
	decoder->damaged = size < sizeof(shapes) + (size_t)shapes;
	if (decoder->damaged)
		return;
	decoder->shapes = payload + sizeof(shapes);
	decoder->times = decoder->shapes_end = decoder->shapes + shapes;
	decoder->times_end = payload + size;
}

size_t decoder__read(struct decoder *decoder, struct event *events, size_t room)
{
	struct codec_context *context = &decoder->context;
	const uint8_t *in = decoder->shapes, *times = decoder->times;
	uint64_t time = context->time_ns, cpu = context->cpu;
	struct event *event = events;

	for (; !decoder->damaged && event < events + room && in < decoder->shapes_end; event++) {
		uint8_t tag = *in++, kind = tag & TAG_KIND;
		uint64_t tid = get_number(&in), step = get_number(&times), prev = 0, values = 0;

		if (tag & TAG_HAS_CPU)
			cpu = get_number(&in);
		if (kind == EVENT_SWITCH) {
			uint32_t *running = &context->running[cpu % CPU_LIMIT];

			prev = tag & TAG_HAS_PREV ? get_number(&in) : *running;
			*running = tid;
		}
		event->how = tag & TAG_HAS_HOW ? *in++ : tag & TAG_SLEEPING ? LEAVE_SLEEPING : 0;
		for (int i = 0; i < event__value_count(kind); i++) {
			event->values[i] = get_number(&in);
			values |= event->values[i];
		}
		time += step;
		/* The limits are powers of two, so one test serves for several numbers. */
		if (kind >= EVENT_KIND_COUNT || (tid | prev) >= ID_LIMIT || cpu >= CPU_LIMIT ||
		    (time | step | values) >= TIME_LIMIT || in > decoder->shapes_end ||
		    times > decoder->times_end) {
			decoder->damaged = true;
			break;
		}
		event->time_ns = time;
		event->kind = kind;
		event->cpu = cpu;
		event->tid = tid;
		event->prev = prev;
	}
	decoder->shapes = in;
	decoder->times = times;
	context->time_ns = time;
	context->cpu = cpu;
	return event - events;
}
