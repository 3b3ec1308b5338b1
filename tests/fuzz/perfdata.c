/* hsperfdata: the JVM's owner can write any bytes there. */
#include "jvm/perfdata.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	size_t offset = perfdata__offset(bytes, size, "a.b");

	assert(!offset || offset + sizeof(int64_t) <= size);
	offset = perfdata__text_offset(bytes, size, "a.b", 4);
	assert(!offset || offset + 4 <= size);
	assert(size < PERFDATA_HEADER_BYTES || perfdata__used(bytes) <= PERFDATA_MAX_BYTES);
	perfdata__number(bytes, size, "sun.rt.createVmBeginTime");
	perfdata__number(bytes, size, "a.b");
	free(perfdata__text(bytes, size, "a.b"));
	return 0;
}
