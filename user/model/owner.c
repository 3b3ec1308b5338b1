#include "model/owner.h"

#include "base/base.h"

#define HEX "0123456789abcdef"
#define SHORT_ID 12

/* What each runtime puts before a container's id or name: in the same folder name, or a parent. */
static const struct {
	const char *prefix, *runtime;
	bool named;
} runtimes[] = {
	{ "docker-", "docker", false },
	{ "docker/", "docker", false },
	{ "libpod-", "podman", false },
	{ "crio-", "CRI-O", false },
	{ "cri-containerd-", "containerd", false },
	{ "nerdctl-", "containerd", false },
	{ "lxc.payload.", "LXC", true },
	{ "lxc/", "LXC", true },
	{ "runc-", "runc", true },
	{ "crun-", "crun", true },
};

static bool ends_with(const char *text, size_t length, const char *suffix)
{
	size_t size = strlen(suffix);

	return length >= size && memcmp(text + length - size, suffix, size) == 0;
}

/* "pod<UID>" under the cgroupfs driver; "kubepods-burstable-pod<U_I_D>.slice" under systemd. */
static void find_pod(const char *folder, struct cgroup_identity *identity)
{
	const char *uid = strstr(folder, "-pod");

	uid = starts_with(folder, "pod") ? folder + 3 : uid ? uid + 4 : "";
	size_t length = strspn(uid, HEX "-_");
	if (length != 36 && length != 32)
		return;
	for (size_t i = 0; i < length; i++)
		identity->pod[i] = uid[i] == '_' ? '-' : uid[i];
	identity->pod[length] = '\0';
}

/* Any run of 64 hex digits is a container's id, but conmon only watches over that container. */
static void find_container_id(const char *folder, struct cgroup_identity *identity)
{
	if (strstr(folder, "conmon-"))
		return;
	for (const char *at = folder; *at;) {
		size_t length = strspn(at, HEX);

		if (length == 64)
			snprintf(identity->container, SHORT_ID + 1, "%.*s", SHORT_ID, at);
		at += MAX(length, 1);
	}
}

/* `rest` is the path from one folder on. */
static void find_runtime(const char *rest, struct cgroup_identity *identity)
{
	for (size_t i = 0; i < COUNT_OF(runtimes); i++) {
		if (!starts_with(rest, runtimes[i].prefix))
			continue;
		const char *name = rest + strlen(runtimes[i].prefix);
		size_t length = strcspn(name, "/");

		if (ends_with(name, length, ".service"))
			return;
		identity->runtime = runtimes[i].runtime;
		if (ends_with(name, length, ".scope"))
			length -= strlen(".scope");
		if (runtimes[i].named)
			snprintf(identity->container, sizeof(identity->container), "%.*s",
				 (int)length, name);
	}
}

struct cgroup_identity cgroup__identify(const char *path)
{
	struct cgroup_identity identity = { .runtime = "" };

	for (const char *rest = path ?: ""; *(rest += strspn(rest, "/"));) {
		size_t length = strcspn(rest, "/");
		char folder[sizeof(identity.unit)];

		snprintf(folder, sizeof(folder), "%.*s", (int)length, rest);
		find_pod(folder, &identity);
		find_runtime(rest, &identity);
		find_container_id(folder, &identity);
		if (ends_with(rest, length, ".service") || ends_with(rest, length, ".scope"))
			memcpy(identity.unit, folder, strlen(folder) + 1);
		rest += length;
	}
	return identity;
}

char *cgroup__owner(const char *path)
{
	struct cgroup_identity is = cgroup__identify(path);

	if (*is.pod)
		return xasprintf("pod %s%s%s", is.pod, *is.container ? " container " : "",
				 is.container);
	if (*is.container)
		return xasprintf("%s%scontainer %s", is.runtime, *is.runtime ? " " : "",
				 is.container);
	return *is.unit ? xstrdup(is.unit) : NULL;
}
