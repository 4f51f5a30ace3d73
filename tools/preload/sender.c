// SPDX-License-Identifier: GPL-2.0
/* The program's end of the queue. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "preload.h"
#include "recorder/heap-queue.h"

#define PID_FOREIGN (-1)

static struct heap_queue *queue;

/* In a page that the kernel zeroes in a child, however that was made. */
static pid_t *known_pid;

static struct heap_queue *map_queue(int fd, ino_t inode)
{
	struct heap_queue *mapped;
	struct stat st;

	if (fstat(fd, &st) || st.st_ino != inode ||
	    st.st_size != HEAP_FILE_BYTES)
		return NULL;
	mapped = mmap(NULL, HEAP_FILE_BYTES, PROT_NONE, MAP_SHARED, fd, 0);
	if (mapped == MAP_FAILED ||
	    madvise(mapped, HEAP_FILE_BYTES, MADV_DONTDUMP) ||
	    mprotect(mapped, HEAP_TOKENS_OFFSET, PROT_READ | PROT_WRITE))
		return NULL;
	return mapped;
}

/*
 * A program that changed its user can only use the descriptor that it
 * inherited. One whose parent closed all descriptors can only use ibsrec's.
 */
static struct heap_queue *find_queue(char *text)
{
	int pid = (int)strtol(text, &text, 10);
	int fd = (int)strtol(text, &text, 10);
	ino_t inode = strtoull(text, NULL, 10);
	struct heap_queue *found = map_queue(fd, inode);
	struct stat st;
	char path[48];

	if (found)
		return found;
	snprintf(path, sizeof(path), "/proc/%d/fd/%d", pid, fd);
	if (stat(path, &st) || st.st_ino != inode)
		return NULL;
	fd = open(path, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	found = map_queue(fd, inode);
	close(fd);
	return found;
}

size_t sender__connect(void)
{
	char *text = secure_getenv(HEAP_QUEUE_VARIABLE);
	struct heap_queue *found = text ? find_queue(text) : NULL;

	if (!found || found->version != HEAP_QUEUE_VERSION)
		return SIZE_MAX;
	known_pid = mmap(NULL, sizeof(*known_pid), PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (known_pid == MAP_FAILED ||
	    madvise(known_pid, sizeof(*known_pid), MADV_WIPEONFORK))
		return SIZE_MAX;

	heap_queue__count(&found->totals.programs);
	__atomic_store_n(&queue, found, __ATOMIC_RELEASE);
	return found->totals.threshold;
}

static pid_t draw_token(void)
{
	uint32_t token =
		__atomic_fetch_add(&queue->next_token, 1, __ATOMIC_RELAXED);
	char *page = (char *)queue + HEAP_TOKENS_OFFSET +
		     token % HEAP_TOKEN_PAGES * HEAP_PAGE_BYTES;

	if (!mprotect(page, HEAP_PAGE_BYTES, PROT_READ) &&
	    !mprotect(page, HEAP_PAGE_BYTES, PROT_NONE))
		return (pid_t)(token | HEAP_PID_IS_TOKEN);
	heap_queue__count(&queue->totals.foreign);
	return PID_FOREIGN;
}

/* In another namespace our PID would name some other process of the samples. */
static pid_t learn_pid(void)
{
	int saved_errno = errno;
	struct stat st;
	pid_t pid = !stat(HEAP_PID_NAMESPACE, &st) &&
				    st.st_ino == queue->pid_namespace ?
			    getpid() :
			    draw_token();

	errno = saved_errno;
	return pid;
}

static bool is_wanted(void)
{
	if (!__atomic_load_n(&queue, __ATOMIC_ACQUIRE) || queue->closed)
		return false;
	if (!*known_pid)
		*known_pid = learn_pid();
	return *known_pid != PID_FOREIGN;
}

uint64_t sender__now(void)
{
	struct timespec now;

	clock_gettime(HEAP_CLOCK, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static void send_event(struct heap_event *event, enum heap_event_type type,
		       const void *address, size_t size)
{
	event->address = (uintptr_t)address;
	event->size = size;
	event->pid = *known_pid;
	event->type = type;
	heap_queue__send(queue, event);
}

void sender__obtained(enum heap_event_type type, const void *address,
		      size_t size, struct caller caller)
{
	struct heap_event event;

	if (!is_wanted())
		return;
	stack__capture(&event, caller);
	event.time = sender__now();
	send_event(&event, type, address, size);
}

void sender__released(enum heap_event_type type, const void *address,
		      size_t size, uint64_t time)
{
	struct heap_event event = { .time = time };

	if (is_wanted())
		send_event(&event, type, address, size);
}
