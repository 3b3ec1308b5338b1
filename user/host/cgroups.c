#include "host/cgroups.h"

#include "host/procfs.h"

#include <mntent.h>

static bool lists(const char *list, const char *item)
{
	return hasmntopt(&(struct mntent){ .mnt_opts = (char *)list }, item);
}

/* Lines are "ID:CONTROLLERS:PATH". That of v2 lists none, and has all that no other line does. */
struct cgroup cgroup__of(const char *membership, const char *controller)
{
	struct cgroup cgroup = { 0 };
	AUTO_FREE char *copy = xstrdup(membership);
	char *rest = copy;

	for (char *line; cgroup.version != 1 && (line = strsep(&rest, "\n"));) {
		strsep(&line, ":");
		const char *list = strsep(&line, ":");

		if (line && (!*list || lists(list, controller))) {
			free(cgroup.path);
			cgroup = (struct cgroup){ .version = *list ? 1 : 2, .path = xstrdup(line) };
		}
	}
	return cgroup;
}

/* mountinfo writes a space or a backslash as three octal digits. */
static void unescape(char *text)
{
	char *to = text;

	for (const char *from = text; *from; to++) {
		unsigned code;

		if (*from == '\\' && strspn(from + 1, "01234567") >= 3 &&
		    sscanf(from + 1, "%3o", &code) == 1) {
			*to = (char)code;
			from += 4;
		} else {
			*to = *from++;
		}
	}
	*to = '\0';
}

/*
 * Takes apart "ID PARENT DEVICE TOP POINT ... - TYPE SOURCE OPTIONS", where TOP is the cgroup that
 * is mounted. Returns 2 for the v2 hierarchy, 1 for the controller's v1 hierarchy, or else 0.
 */
static int parse_mount(char *line, const char *controller, const char **top, const char **point)
{
	bool v1 = strstr(line, " - cgroup ");
	char *fields[5];

	if (v1 ? !lists(strrchr(line, ' ') + 1, controller) : !strstr(line, " - cgroup2 "))
		return 0;
	for (size_t i = 0; i < COUNT_OF(fields); i++) {
		fields[i] = strsep(&line, " ");
		if (!fields[i])
			return 0;
		unescape(fields[i]);
	}
	*top = strcmp(fields[3], "/") ? fields[3] : "";
	*point = fields[4];
	return v1 ? 1 : 2;
}

struct search {
	struct cgroup *cgroup;
	const char *controller, *root;
};

/* The mount that shows most wins. */
static void try_mount(void *context, char *line)
{
	const struct search *search = context;
	struct cgroup *cgroup = search->cgroup;
	const char *top, *point;
	int version = parse_mount(line, search->controller, &top, &point);

	if (!version || version != cgroup->version || !starts_with(cgroup->path, top))
		return;
	const char *below = strcmp(cgroup->path, "/") ? cgroup->path + strlen(top) : "";
	if ((*below && *below != '/') || starts_with(below, "/../") || strcmp(below, "/..") == 0)
		return;
	size_t depth = 0;
	for (const char *at = below; *at; at++)
		depth += *at == '/';
	AUTO_FREE char *folder = xasprintf("%s%s%s", search->root, point, below);

	/* Another mount may cover this one. */
	if ((cgroup->folder && depth <= cgroup->depth) || access(folder, F_OK))
		return;
	free(cgroup->folder);
	cgroup->folder = xstrdup(folder);
	cgroup->depth = depth;
}

void cgroup__locate(struct cgroup *cgroup, const char *controller, const char *proc_folder,
		    const char *root)
{
	AUTO_FREE char *mounts = xasprintf("%s/mountinfo", proc_folder);

	if (cgroup->path)
		procfs__each_line(AT_FDCWD, mounts, try_mount,
				  &(struct search){ cgroup, controller, root });
}

/* The first mount wins, but a controller that is on v1 is not on v2. */
static void try_hierarchy(void *context, char *line)
{
	const struct search *search = context;
	struct cgroup *found = search->cgroup;
	const char *top, *point;
	int version = parse_mount(line, search->controller, &top, &point);

	if (version && (!found->version || version < found->version)) {
		free(found->folder);
		*found = (struct cgroup){ .version = version, .folder = xstrdup(point) };
	}
}

struct cgroup cgroup__hierarchy(const char *controller)
{
	struct cgroup top = { 0 };

	procfs__each_line(AT_FDCWD, "/proc/self/mountinfo", try_hierarchy,
			  &(struct search){ &top, controller });
	return top;
}

void cgroup__free(struct cgroup *cgroup)
{
	free(cgroup->path);
	free(cgroup->folder);
	*cgroup = (struct cgroup){ 0 };
}
