// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "evlist/opener.h"
#include "host/capabilities.h"

#define OPENER_NAME "ibs-opener"
#define PATIENCE_SECONDS 10

struct open_request {
	u32 source; /* in evlist.sources */
	int cpu, group, cgroup_fd;
};

static void serve(int socket, const struct evlist *evlist, pid_t parent)
{
	struct open_request request;
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	prctl(PR_SET_NAME, OPENER_NAME);
	/* Before Linux 5.8 there is only the second. */
	capabilities__keep(CAPABILITY(
		capabilities__has(CAP_PERFMON) ? CAP_PERFMON : CAP_SYS_ADMIN));
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (getppid() == parent &&
	       read(socket, &request, sizeof(request)) == sizeof(request) &&
	       request.source < evlist->nr_sources) {
		int fd = source__open_on_cpu(&evlist->sources[request.source],
					     evlist, request.cpu, request.group,
					     request.cgroup_fd);

		if (write(socket, &fd, sizeof(fd)) < 0)
			break;
	}
}

int opener__start(struct opener *opener, const struct evlist *evlist)
{
	const struct timeval patience = { .tv_sec = PATIENCE_SECONDS };
	pid_t parent = getpid();

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0,
		       opener->sockets))
		return -errno;
	setsockopt(opener->sockets[0], SOL_SOCKET, SO_RCVTIMEO, &patience,
		   sizeof(patience));
	opener->pid =
		(pid_t)syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0);
	if (!opener->pid) {
		serve(opener->sockets[1], evlist, parent);
		syscall(SYS_exit, 0);
	}
	return opener->pid < 0 ? -errno : 0;
}

int opener__open(struct opener *opener, const struct evlist *evlist,
		 const struct source *source, int cpu, int group)
{
	struct open_request request = { source - evlist->sources, cpu, group,
					evlist->target->cgroup_fd };
	int fd;

	if (opener->pid <= 0 ||
	    write(opener->sockets[0], &request, sizeof(request)) < 0)
		return -EPIPE;
	if (read(opener->sockets[0], &fd, sizeof(fd)) == sizeof(fd))
		return fd;
	opener__stop(opener);
	return -EPIPE;
}

void opener__stop(struct opener *opener)
{
	if (opener->pid <= 0)
		return;
	kill(opener->pid, SIGKILL);
	waitpid(opener->pid, NULL, 0);
	close(opener->sockets[0]);
	close(opener->sockets[1]);
	opener->pid = 0;
}
