#include "cli/launch.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_NOT_RUN 127

static void __attribute__((noreturn)) become(char **command, int gate, bool keep_stdout)
{
	char go;

	if (read(gate, &go, 1) == 1) {
		if (keep_stdout)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		execvp(command[0], command);
		int code = errno;
		send(gate, &code, sizeof(code), MSG_NOSIGNAL);
	}
	_exit(EXIT_NOT_RUN);
}

int launch__prepare(struct launch *launch, char **command, bool keep_stdout, struct error *error)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail(error, errno, "cannot start %s: %s", command[0], strerror(errno));
	pid_t pid = fork();
	int code = errno;
	if (pid == 0) {
		close(ends[0]);
		become(command, ends[1], keep_stdout);
	}
	close(ends[1]);
	*launch = (struct launch){ MAX(pid, 0), ends[0] };
	return pid < 0 ? fail(error, code, "cannot start %s: %s", command[0], strerror(code)) : 0;
}

int launch__release(struct launch *launch, const char *program, struct error *error)
{
	int code;

	send(launch->gate, "", 1, MSG_NOSIGNAL);
	if (read(launch->gate, &code, sizeof(code)) == sizeof(code))
		return fail(error, code, "cannot run %s: %s", program, strerror(code));
	return 0;
}

bool launch__is_over(struct launch *launch)
{
	if (launch->pid && waitpid(launch->pid, NULL, WNOHANG))
		launch->pid = 0;
	return !launch->pid;
}
