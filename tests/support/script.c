#include "script.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/analysis.h"
#include "diagnose/diagnose.h"

#define EPOCH_NS (1800000000 * SECOND)

static void write_chunk(void *context, struct chunk *chunk)
{
	if (recording__write_chunk(((struct script *)context)->fd, chunk))
		abort();
	free(chunk);
}

static void tick(struct script *script)
{
	Rec__Tick fact = REC__TICK__INIT;

	fact.time_ns = SCRIPT_START + script->now_ns;
	SET_FIELD(&fact, epoch_ns, EPOCH_NS + script->now_ns);
	SET_FIELD(&fact, steal_ns, script->steal_ns);
	RECORD_FACT(script->recorder, ticks, &fact);
}

struct script *script__new(int fd, uint32_t cpus)
{
	struct script *script = xcalloc(1, sizeof(*script));
	Rec__Host host = REC__HOST__INIT;

	script->fd = fd < 0 ? memfd_create("script", MFD_CLOEXEC) : fd;
	script->cpus = cpus;
	script->recorder = recorder__new(&(struct chunk_sink){ script, write_chunk });
	recording__write_header(script->fd);
	SET_FIELD(&host, cpus, cpus);
	SET_FIELD(&host, utc_offset_s, 0);
	SET_FIELD(&host, measures_steal, true);
	SET_FIELD(&host, measures_throttling, true);
	SET_FIELD(&host, measures_reclaim, true);
	RECORD_FACT(script->recorder, hosts, &host);
	tick(script);
	for (uint32_t cpu = 0; cpu < cpus; cpu++)
		script__switch(script, cpu, 0, LEAVE_RUNNABLE);
	return script;
}

static void allow_all_cpus(struct script *script, uint32_t pid)
{
	Rec__Limits limits = REC__LIMITS__INIT;

	limits.time_ns = SCRIPT_START;
	limits.pid = pid;
	for (; limits.n_cpus < script->cpus; limits.n_cpus++)
		arrput(limits.cpus, limits.n_cpus);
	RECORD_FACT(script->recorder, limits, &limits);
	arrfree(limits.cpus);
}

void script__jvm(struct script *script, uint32_t pid, const char *collector,
		 const char *const *flags)
{
	Rec__Jvm jvm = REC__JVM__INIT;
	Rec__Source source = REC__SOURCE__INIT;
	Rec__Flag given[16], *list[COUNT_OF(given)];

	for (; flags && *flags && jvm.n_flags < COUNT_OF(given); flags += 2, jvm.n_flags++) {
		Rec__Flag *flag = list[jvm.n_flags] = &given[jvm.n_flags];

		rec__flag__init(flag);
		flag->name = (char *)flags[0];
		flag->value = (char *)flags[1];
	}
	jvm.flags = list;
	jvm.pid = source.pid = pid;
	jvm.name = "Scripted";
	jvm.jdk = "17.0.15";
	jvm.collector = (char *)collector;
	SET_FIELD(&jvm, jdk_major, 17);
	SET_FIELD(&jvm, uptime_zero_ns, SCRIPT_START);
	SET_FIELD(&jvm, followed_ns, SCRIPT_START);
	RECORD_FACT(script->recorder, jvms, &jvm);
	source.time_ns = SCRIPT_START;
	source.kind = REC__SOURCE__KIND__LOG_FILE;
	source.path = "/var/log/gc.log";
	RECORD_FACT(script->recorder, sources, &source);
	allow_all_cpus(script, pid);
}

void script__source(struct script *script, uint32_t pid, Rec__Source__Kind kind)
{
	Rec__Source source = REC__SOURCE__INIT;

	source.time_ns = SCRIPT_START + script->now_ns;
	source.pid = pid;
	source.kind = kind;
	RECORD_FACT(script->recorder, sources, &source);
}

void script__safepoint(struct script *script, uint32_t pid, uint32_t state, int64_t run_ns)
{
	Rec__SafepointState fact = REC__SAFEPOINT_STATE__INIT;

	fact.time_ns = SCRIPT_START + script->now_ns;
	fact.run_start_ns = fact.time_ns - run_ns;
	fact.pid = pid;
	fact.state = state;
	RECORD_FACT(script->recorder, safepoint_states, &fact);
}

void script__task(struct script *script, uint32_t tid, uint32_t pid, const char *name)
{
	Rec__Task task = REC__TASK__INIT;

	task.time_ns = task.born_ns = SCRIPT_START + script->now_ns;
	task.tid = tid;
	task.pid = pid;
	task.name = task.process_name = (char *)name;
	RECORD_FACT(script->recorder, tasks, &task);
	script__event(script, EVENT_STATE, tid, 0, NULL);
}

void script__switch(struct script *script, uint16_t cpu, uint32_t tid, uint8_t how)
{
	struct event event = { SCRIPT_START + script->now_ns, EVENT_SWITCH, how, cpu, tid,
			       script->running[cpu] };

	script->running[cpu] = tid;
	recorder__add_event(script->recorder, &event);
}

void script__event(struct script *script, enum event_kind kind, uint32_t tid, uint16_t cpu,
		   const int64_t *values)
{
	struct event event = { SCRIPT_START + script->now_ns, kind,
			       kind == EVENT_STATE ? LEAVE_SLEEPING : 0, cpu, tid };

	for (int i = 0; values && i < event__value_count(kind); i++)
		event.values[i] = values[i];
	recorder__add_event(script->recorder, &event);
}

void script__run(struct script *script, uint16_t cpu, uint32_t tid)
{
	script__event(script, EVENT_WAKEUP, tid, cpu, NULL);
	script__switch(script, cpu, tid, LEAVE_RUNNABLE);
}

void script__log(struct script *script, uint32_t pid, const char *format, ...)
{
	Rec__LogText log = REC__LOG_TEXT__INIT;
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	log.time_ns = SCRIPT_START + script->now_ns;
	log.pid = pid;
	log.text = (ProtobufCBinaryData){ strlen(text), (uint8_t *)text };
	RECORD_FACT(script->recorder, logs, &log);
}

void script__phase(struct script *script, uint32_t pid, int gc_id, const char *name,
		   int64_t start_ns)
{
	script__log(script, pid, "[%lldns][%lldns][info][gc] GC(%d) %s %.3fms\n",
		    SCRIPT_START + script->now_ns, (long long)script->now_ns, gc_id, name,
		    to_ms(script->now_ns - start_ns));
}

void script__flush(struct script *script)
{
	tick(script);
	recorder__flush(script->recorder, SCRIPT_START + script->now_ns);
}

int script__end(struct script *script)
{
	int fd = script->fd;

	tick(script);
	recorder__end(script->recorder, SCRIPT_START + script->now_ns);
	recorder__free(script->recorder);
	free(script);
	return fd;
}

struct report *report_of_fd(int fd, const struct report_options *options, struct error *error)
{
	static const struct report_options all = { .gc_id = UNKNOWN,
						   .all_phases = true,
						   .lanes = 10 };
	struct report *report = NULL;
	struct reader *reader;

	if (reader__open(fd, "the script", &reader, error))
		return NULL;
	if (!analysis__of_recording(reader, options ? options : &all, &report, error))
		diagnose(report);
	reader__free(reader);
	return report;
}

struct chunk **chunks_of_fd(int fd)
{
	struct chunk **chunks = NULL, head;

	lseek(fd, sizeof(struct recording_header), SEEK_SET);
	while (read(fd, &head, sizeof(head)) == sizeof(head)) {
		struct chunk *chunk = memcpy(xcalloc(1, chunk__bytes(&head)), &head, sizeof(head));

		if (read(fd, chunk->data, head.size) != head.size)
			abort();
		arrput(chunks, chunk);
	}
	return chunks;
}

void chunks__free(struct chunk **chunks)
{
	arr_each (chunk, chunks)
		free(*chunk);
	arrfree(chunks);
}

void phases__append(struct report_phase **phases, const struct report_jvm *jvm)
{
	phases_each (phase, jvm)
		arrput(*phases, report_phase__copy(phase));
}

struct report *script__report(struct script *script, const struct report_options *options)
{
	struct error error;
	int fd = script__end(script);
	struct report *report = report_of_fd(fd, options, &error);

	close(fd);
	if (!report)
		abort();
	return report;
}
