/* hsperfdata: the JVM's owner can write any bytes there. */
#include "jvm/perfdata.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct perfdata data = { (uint8_t *)bytes, size };
	size_t offset = perfdata__offset(&data, "a.b");

	assert(!offset || offset + sizeof(int64_t) <= size);
	assert(size < PERFDATA_HEADER_BYTES || perfdata__used(bytes) <= PERFDATA_MAX_BYTES);
	perfdata__number(&data, "sun.rt.createVmBeginTime");
	perfdata__number(&data, "a.b");
	free(perfdata__text(&data, "a.b"));
	return 0;
}
