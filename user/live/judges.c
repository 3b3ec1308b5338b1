#include "live/judges.h"

struct jvm_judge {
	int64_t pid;
	struct judge *judge;
};

static struct judge *take_judge(struct judges *judges, int64_t pid)
{
	arr_each (each, judges->jvms) {
		struct judge *judge = each->judge;

		if (each->pid != pid)
			continue;
		arrdel(judges->jvms, each - judges->jvms);
		return judge;
	}
	return judge__new();
}

void judges__add(struct judges *judges, const struct report *report)
{
	struct judges next = { 0 };

	arr_each (jvm, report->jvms) {
		struct judge *judge = take_judge(judges, jvm->pid);

		arrput(next.jvms, ((struct jvm_judge){ jvm->pid, judge }));
		arrput(next.judged, judge__add(judge, report, jvm));
	}
	judges__release(judges);
	*judges = next;
}

void judges__release(struct judges *judges)
{
	arr_each (each, judges->jvms)
		judge__free(each->judge);
	arrfree(judges->jvms);
	arrfree(judges->judged);
}

struct figure judgement__share(const struct judgement *judgement, int64_t ns)
{
	if (ns == UNKNOWN || judgement->span_ns <= 0)
		return (struct figure){ "?" };
	return percent(MIN((double)ns / (double)judgement->span_ns, 1));
}
