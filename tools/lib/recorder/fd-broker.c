// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/openat2.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/capabilities.h"
#include "host/procfs.h"
#include "recorder/fd-broker.h"

#define BROKER_CAPABILITIES                                          \
	(CAPABILITY(CAP_SYS_PTRACE) | CAPABILITY(CAP_DAC_OVERRIDE) | \
	 CAPABILITY(CAP_DAC_READ_SEARCH) | CAPABILITY(CAP_CHECKPOINT_RESTORE))

#define PROC_PATH_SIZE 80

enum errand { OPEN_MAPPING, OPEN_FILE, OPEN_FOLDER, OPEN_ARCHIVE };

struct request {
	enum errand errand;
	pid_t pid;
	uint64_t start, end;
	char path[PATH_MAX];
};

/* An errno, or 0 with a descriptor. */
struct reply {
	int error;
	struct iovec iov;
	struct msghdr message;
	char control[CMSG_SPACE(sizeof(int))] __attribute__((aligned(8)));
};

static void reply__init(struct reply *reply)
{
	*reply = (struct reply){
		.iov = { &reply->error, sizeof(reply->error) },
		.message = {
			.msg_iov = &reply->iov,
			.msg_iovlen = 1,
			.msg_control = reply->control,
			.msg_controllen = sizeof(reply->control),
		},
	};
}

static int or_errno(long fd)
{
	return fd < 0 ? -errno : (int)fd;
}

/* Opening a device or a FIFO could act or block, so look before opening. */
static int open_if_regular(int place)
{
	char path[PROC_PATH_SIZE];
	struct stat st;
	int fd = -EINVAL;

	if (place < 0)
		return place;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", place);
	if (!fstat(place, &st) && S_ISREG(st.st_mode))
		fd = or_errno(open(path, O_RDONLY));
	close(place);
	return fd;
}

/* No link and no ".." leads out of the process's root. */
static int find_in_root(pid_t pid, const char *path, int flags)
{
	struct open_how how = {
		.flags = O_PATH | flags,
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS,
	};
	char root_path[PROC_PATH_SIZE] = "/";
	int root, fd;

	if (pid)
		snprintf(root_path, sizeof(root_path), "/proc/%d/root", pid);
	root = open(root_path, O_PATH | O_DIRECTORY);
	if (root < 0)
		return -errno;
	fd = or_errno(syscall(SYS_openat2, root, path, &how, sizeof(how)));
	close(root);
	return fd;
}

static int find_mapping(const struct request *request)
{
	char path[PROC_PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
		 request->pid, request->start, request->end);
	return or_errno(open(path, O_PATH));
}

static int make_archive(const char *archive)
{
	if (!archive)
		return -EINVAL;
	if (mkdir(archive, 0700) && errno != EEXIST)
		return -errno;
	return or_errno(open(archive, O_PATH | O_DIRECTORY | O_NOFOLLOW));
}

static int run_errand(const struct request *request, const char *archive)
{
	switch (request->errand) {
	case OPEN_MAPPING:
		return open_if_regular(find_mapping(request));
	case OPEN_FILE:
		return open_if_regular(
			find_in_root(request->pid, request->path, 0));
	case OPEN_FOLDER:
		return find_in_root(request->pid, request->path, O_DIRECTORY);
	default:
		return make_archive(archive);
	}
}

static void send_reply(int socket, int fd)
{
	struct cmsghdr *control;
	struct reply reply;

	reply__init(&reply);
	control = CMSG_FIRSTHDR(&reply.message);
	control->cmsg_level = SOL_SOCKET;
	control->cmsg_type = SCM_RIGHTS;
	control->cmsg_len = CMSG_LEN(sizeof(fd));
	memcpy(CMSG_DATA(control), &fd, sizeof(fd));
	if (fd < 0) {
		reply.error = fd;
		reply.message.msg_controllen = 0;
	}
	sendmsg(socket, &reply.message, MSG_NOSIGNAL);
	if (fd >= 0)
		close(fd);
}

/*
 * The broker ignores Ctrl-C, to help finish the recording, and ends with the
 * recorder.
 */
static void __attribute__((noreturn)) serve(int socket, const char *archive)
{
	struct request request;
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	prctl(PR_SET_NAME, "ibsrec-broker");
	dup2(socket, STDIN_FILENO);
	procfs__close_from(STDOUT_FILENO);
	if (capabilities__keep(BROKER_CAPABILITIES))
		_exit(1);

	while (recv(STDIN_FILENO, &request, sizeof(request), 0) ==
	       sizeof(request)) {
		request.path[sizeof(request.path) - 1] = '\0';
		send_reply(STDIN_FILENO, run_errand(&request, archive));
	}
	_exit(0);
}

int fd_broker__start(struct fd_broker *broker, const char *archive)
{
	int ends[2], err;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return -errno;

	broker->socket = ends[0];
	broker->pid = fork();
	if (!broker->pid) {
		close(ends[0]);
		serve(ends[1], archive);
	}
	err = broker->pid < 0 ? -errno : 0;
	close(ends[1]);
	if (err)
		close(ends[0]);
	return err;
}

void fd_broker__stop(struct fd_broker *broker)
{
	if (broker->pid <= 0)
		return;

	shutdown(broker->socket, SHUT_RDWR);
	close(broker->socket);
	waitpid(broker->pid, NULL, 0);
	broker->pid = 0;
}

static int ask(struct fd_broker *broker, const struct request *request)
{
	struct cmsghdr *control;
	struct reply reply;
	int fd;

	reply__init(&reply);
	if (send(broker->socket, request, sizeof(*request), MSG_NOSIGNAL) < 0 ||
	    recvmsg(broker->socket, &reply.message, MSG_CMSG_CLOEXEC) <= 0)
		return -EPIPE;
	if (reply.error)
		return reply.error;

	control = CMSG_FIRSTHDR(&reply.message);
	if (!control)
		return -EMFILE;
	memcpy(&fd, CMSG_DATA(control), sizeof(fd));
	return fd;
}

static int ask_for_path(struct fd_broker *broker, enum errand errand, pid_t pid,
			const char *path)
{
	struct request request = { .errand = errand, .pid = pid };

	if (!memccpy(request.path, path, '\0', sizeof(request.path)))
		return -ENAMETOOLONG;
	return ask(broker, &request);
}

int fd_broker__open_mapping(struct fd_broker *broker, pid_t pid, uint64_t start,
			    uint64_t end)
{
	return ask(broker, &(struct request){ .errand = OPEN_MAPPING,
					      .pid = pid,
					      .start = start,
					      .end = end });
}

int fd_broker__open_file(struct fd_broker *broker, pid_t pid, const char *path)
{
	return ask_for_path(broker, OPEN_FILE, pid, path);
}

int fd_broker__open_folder(struct fd_broker *broker, pid_t pid,
			   const char *path)
{
	return ask_for_path(broker, OPEN_FOLDER, pid, path);
}

int fd_broker__open_archive(struct fd_broker *broker)
{
	return ask(broker, &(struct request){ .errand = OPEN_ARCHIVE });
}
