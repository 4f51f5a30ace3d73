// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "evlist/workload.h"
#include "host/capabilities.h"
#include "util/log.h"

#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127
#define STATUS_SIGNALLED 128

static void __attribute__((noreturn))
await_start(const struct workload *workload, int socket)
{
	char go;
	int err;

	/* As perf-exec: what leads up to the exec is neither ours nor yet the program's. */
	prctl(PR_SET_NAME, "ibs-exec");
	if (read(socket, &go, sizeof(go)) != sizeof(go))
		_exit(EXIT_FAILURE);
	if (workload->stdout_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);

	/* Root's command may be where only root's capabilities can reach it. */
	err = -capabilities__keep(getuid() ? 0 : ~0ULL);
	if (!err) {
		execvp(workload->argv[0], workload->argv);
		err = errno;
	}
	send(socket, &err, sizeof(err), MSG_NOSIGNAL);
	_exit(err == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

int workload__fork(struct workload *workload)
{
	int ends[2], err;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -errno;

	/* If this was ignored by whoever ran us, the status would be lost. */
	signal(SIGCHLD, SIG_DFL);
	pid = fork();
	if (!pid) {
		close(ends[0]);
		await_start(workload, ends[1]);
	}
	err = pid < 0 ? -errno : 0;
	close(ends[1]);
	if (err) {
		close(ends[0]);
		return err;
	}
	workload->pid = pid;
	workload->socket = ends[0];
	return 0;
}

static void hang_up(struct workload *workload)
{
	close(workload->socket);
	workload->socket = -1;
}

int workload__start(struct workload *workload, struct error *error)
{
	int err = 0;

	/* A successful exec closes the other end, and nothing is read. */
	if (send(workload->socket, "", 1, MSG_NOSIGNAL) < 0 ||
	    read(workload->socket, &err, sizeof(err)) < 0)
		err = errno;
	hang_up(workload);
	if (err) {
		error__set(error, -err, "cannot run %s: %s", workload->argv[0],
			   strerror(err));
		workload__reap(workload, true);
	}
	return -err;
}

bool workload__reap(struct workload *workload, bool wait)
{
	int status;

	if (!workload->pid)
		return true;
	if (waitpid(workload->pid, &status, wait ? 0 : WNOHANG) <= 0)
		return false;

	workload->pid = 0;
	workload->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	workload->status = workload->signal ?
				   STATUS_SIGNALLED + workload->signal :
				   WEXITSTATUS(status);
	return true;
}

void workload__end(struct workload *workload, int signal)
{
	if (workload__reap(workload, false))
		return;

	if (workload->socket >= 0) {
		hang_up(workload);
	} else if (kill(workload->pid, signal) && signal) {
		log__message(
			"%s is another user's now, and goes on running as process %d",
			workload->argv[0], workload->pid);
		return;
	}
	workload__reap(workload, true);
}
