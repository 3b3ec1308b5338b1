#include "capture/sched/operations.h"

#include <pthread.h>

#define RETIRED_NS (10 * SECOND)

struct operations {
	pthread_mutex_t lock;
	struct jvm_operations {
		int32_t key; /* its pid */
		int64_t until_ns;
		struct vm_operation *known;
	} * jvms;
};

struct operations *operations__new(void)
{
	struct operations *operations = xcalloc(1, sizeof(*operations));

	pthread_mutex_init(&operations->lock, NULL);
	return operations;
}

void operations__free(struct operations *operations)
{
	map_each (jvm, operations->jvms)
		arrfree(jvm->known);
	hmfree(operations->jvms);
	free(operations);
}

void operations__add(struct operations *operations, int32_t pid, const struct vm_operation *known)
{
	struct jvm_operations added = { pid, NEVER };
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	arr_append(added.known, known, arrlenu(known));
	pthread_mutex_lock(&operations->lock);
	for (ptrdiff_t i = hmlen(operations->jvms) - 1; i >= 0; i--) {
		struct jvm_operations old = operations->jvms[i];

		if (old.key == pid || old.until_ns < now_ns) {
			arrfree(old.known);
			(void)hmdel(operations->jvms, old.key);
		}
	}
	hmputs(operations->jvms, added);
	pthread_mutex_unlock(&operations->lock);
}

void operations__retire(struct operations *operations, int32_t pid)
{
	pthread_mutex_lock(&operations->lock);
	struct jvm_operations *jvm = hmgetp_null(operations->jvms, pid);

	if (jvm)
		jvm->until_ns = clock_ns(CLOCK_MONOTONIC) + RETIRED_NS;
	pthread_mutex_unlock(&operations->lock);
}

struct vm_operation operations__find(struct operations *operations, int32_t pid, uint64_t vtable)
{
	struct vm_operation found = { 0 };

	pthread_mutex_lock(&operations->lock);
	const struct vm_operation *known = hmgets(operations->jvms, pid).known;

	arr_each (operation, known)
		if (operation->vtable == vtable)
			found = *operation;
	pthread_mutex_unlock(&operations->lock);
	return found;
}
