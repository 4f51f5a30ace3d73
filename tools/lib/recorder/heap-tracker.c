// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "perfdata/heap-notes.h"
#include "recorder/heap-tracker.h"
#include "util/log.h"

#define INSTALLED_FOLDER "../lib/ibs_pseudo"

/* Above the descriptors that scripts choose by number. */
#define INHERITED_FD_MIN 100

/* A sender that takes this long to fill its slot was killed or stopped. */
#define STUCK_SECONDS 2

/* Senders wake nobody, and smaller blocks than these can come by the million. */
#define RARE_BYTES (64 << 10)
#define QUICK_DRAIN_NS 10000000

#define SLOT_TAKEN (1ULL << 63)

static char *find_library(struct error *error)
{
	char *self = realpath("/proc/self/exe", NULL);
	const char *folder = self ? dirname(self) : ".";
	char *beside = strfmt("%s/" HEAP_LIBRARY, folder);
	char *installed =
		strfmt("%s/" INSTALLED_FOLDER "/" HEAP_LIBRARY, folder);
	char *path = realpath(beside, NULL) ?: realpath(installed, NULL);

	if (!path)
		error__set(error, -ENOENT,
			   "--alloc needs %s or %s; copy it along with ibsrec",
			   beside, installed);
	free(installed);
	free(beside);
	free(self);
	return path;
}

/* Ours goes first, to stand in front of an allocator that the user preloads. */
static int preload_library(struct error *error)
{
	const char *others = getenv("LD_PRELOAD");
	char *path = find_library(error), *list;
	int err = 0;

	if (!path)
		return error->code;
	if (strpbrk(path, " :"))
		err = error__set(
			error, -ELIBACC,
			"--alloc cannot preload %s: the loader allows no space or colon in the path; move it, with ibsrec",
			path);
	list = strfmt("%s%s%s", path, others ? ":" : "", others ?: "");
	setenv("LD_PRELOAD", list, 1);
	free(list);
	free(path);
	return err;
}

/* Sealed, so that the workload cannot take the memory from under us. */
static int create_queue(struct heap_tracker *tracker)
{
	int fd = memfd_create(HEAP_QUEUE_NAME, MFD_ALLOW_SEALING);
	void *queue;

	if (fd < 0)
		return -errno;
	tracker->fd = fcntl(fd, F_DUPFD, INHERITED_FD_MIN);
	if (tracker->fd < 0)
		tracker->fd = fd;
	else
		close(fd);

	if (ftruncate(tracker->fd, HEAP_FILE_BYTES) ||
	    fcntl(tracker->fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW))
		return -errno;
	queue = mmap(NULL, sizeof(*tracker->queue), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_POPULATE, tracker->fd, 0);
	if (queue == MAP_FAILED)
		return -errno;
	tracker->queue = queue;
	return 0;
}

static int announce_queue(struct heap_tracker *tracker)
{
	struct stat file, namespace;
	char *text;

	if (fstat(tracker->fd, &file) || stat(HEAP_PID_NAMESPACE, &namespace))
		return -errno;
	tracker->queue->version = HEAP_QUEUE_VERSION;
	tracker->queue->pid_namespace = namespace.st_ino;
	tracker->queue->totals = tracker->totals;

	text = strfmt("%d %d %ju", getpid(), tracker->fd,
		      (uintmax_t)file.st_ino);
	setenv(HEAP_QUEUE_VARIABLE, text, 1);
	free(text);
	return 0;
}

int heap_tracker__open(struct heap_tracker *tracker, struct evlist *evlist,
		       struct error *error)
{
	int err;

	if (!tracker->totals.threshold)
		return 0;
	err = preload_library(error);
	if (err)
		return err;
	evlist->clock = HEAP_CLOCK;
	if (tracker->totals.threshold < RARE_BYTES)
		evlist->drain_ns = QUICK_DRAIN_NS;
	evlist->data_mappings = true;
	err = create_queue(tracker) ?: announce_queue(tracker);
	if (err)
		error__set(error, err,
			   "cannot set up shared memory for --alloc: %s",
			   strerror(-err));
	return err;
}

void heap_tracker__record(struct heap_tracker *tracker,
			  const struct perf_event_header *record)
{
	const struct perf_record_mmap2 *mmap = (const void *)record;
	uint64_t page;

	if (!tracker->queue || record->type != PERF_RECORD_MMAP2 ||
	    mmap->prot != PROT_READ ||
	    strncmp(mmap->filename, HEAP_QUEUE_MAPPING,
		    strlen(HEAP_QUEUE_MAPPING)))
		return;

	page = (mmap->pgoff - HEAP_TOKENS_OFFSET) / HEAP_PAGE_BYTES;
	if (page < HEAP_TOKEN_PAGES) {
		tracker->tokens[page].pid = mmap->pid;
		tracker->tokens[page].uses++;
	}
}

/* False if the mapping that tells it has not come yet. */
static bool replace_token(const struct heap_tracker *tracker, uint32_t *pid)
{
	uint32_t token = *pid & ~HEAP_PID_IS_TOKEN;

	if (!(*pid & HEAP_PID_IS_TOKEN))
		return true;
	*pid = tracker->tokens[token % HEAP_TOKEN_PAGES].pid;
	return tracker->tokens[token % HEAP_TOKEN_PAGES].uses >
	       token / HEAP_TOKEN_PAGES;
}

/* False if its sender is still writing it, or is not known yet. */
static bool take_slot(struct heap_tracker *tracker, uint64_t ticket,
		      struct writer *writer)
{
	struct heap_slot *slot =
		&tracker->queue->slots[ticket % HEAP_QUEUE_SLOTS];
	uint64_t filled = __atomic_load_n(&slot->filled, __ATOMIC_ACQUIRE);
	struct heap_event event;

	if (filled != ticket + 1)
		return filled == ((ticket + 1) | SLOT_TAKEN);
	event = slot->event;
	/* The compiler must not read the frame count from the slot again. */
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (!replace_token(tracker, &event.pid))
		return false;
	slot->filled = filled | SLOT_TAKEN;

	event.nr_frames = MIN(event.nr_frames, HEAP_FRAMES_MAX);
	writer__note(writer, NOTE_HEAP, &event, heap_event__size(&event));
	tracker->totals.allocations += event.type == HEAP_ALLOCATE ||
				       event.type == HEAP_MAP;
	return true;
}

static bool is_abandoned(struct heap_tracker *tracker)
{
	struct timespec now;

	clock_gettime(HEAP_CLOCK, &now);
	tracker->stuck_since = tracker->stuck_since ?: now.tv_sec;
	return now.tv_sec - tracker->stuck_since >= STUCK_SECONDS;
}

/* A sender that was only held up has until the queue comes round to its slot. */
static void retry_passed(struct heap_tracker *tracker, struct writer *writer)
{
	size_t kept = 0;

	array__for_each(ticket, &tracker->passed) {
		if (take_slot(tracker, *ticket, writer))
			continue;
		if (tracker->tail - *ticket < HEAP_QUEUE_SLOTS)
			tracker->passed.at[kept++] = *ticket;
		else
			tracker->totals.lost_allocations++;
	}
	tracker->passed.nr = kept;
}

static uint64_t count_unfinished(const struct heap_tracker *tracker)
{
	const struct heap_queue *queue = tracker->queue;
	uint64_t unfinished = tracker->passed.nr;

	for (uint64_t ticket = tracker->tail; ticket < tracker->seen_head;
	     ticket++)
		unfinished += queue->slots[ticket % HEAP_QUEUE_SLOTS].filled !=
			      ((ticket + 1) | SLOT_TAKEN);
	return unfinished;
}

/* An empty slot holds up the queue's tail, but not the events behind it. */
void heap_tracker__drain(struct heap_tracker *tracker, struct writer *writer)
{
	struct heap_queue *queue = tracker->queue;
	uint64_t ticket = tracker->tail, nr;

	if (!queue)
		return;
	retry_passed(tracker, writer);
	nr = __atomic_load_n(&queue->head, __ATOMIC_RELAXED) - ticket;
	for (nr = MIN(nr, HEAP_QUEUE_SLOTS); nr; nr--, ticket++) {
		bool taken = take_slot(tracker, ticket, writer);

		if (ticket == tracker->tail &&
		    (taken || is_abandoned(tracker))) {
			if (!taken)
				*array__push(&tracker->passed) = ticket;
			tracker->tail++;
			tracker->stuck_since = 0;
		}
	}
	tracker->seen_head = ticket;
	__atomic_store_n(&queue->tail, tracker->tail, __ATOMIC_RELEASE);
}

void heap_tracker__finish(struct heap_tracker *tracker, struct blob *closing)
{
	struct heap_totals totals;
	struct note *note;

	if (!tracker->queue)
		return;
	tracker->queue->closed = true;
	totals = tracker->queue->totals;
	totals.threshold = tracker->totals.threshold;
	totals.allocations = tracker->totals.allocations;
	totals.lost_allocations +=
		tracker->totals.lost_allocations + count_unfinished(tracker);
	tracker->totals = totals;

	note = must(note__new(NOTE_HEAP_TOTALS, &totals, sizeof(totals)));
	blob__add(closing, note, note->header.size);
	free(note);
}

void heap_tracker__log_summary(const struct heap_tracker *tracker, bool quiet)
{
	struct warnings warnings = {};

	if (!tracker->queue)
		return;
	if (!quiet)
		log__message("tracked %" PRIu64 " allocations of %" PRIu64
			     " bytes or more",
			     tracker->totals.allocations,
			     tracker->totals.threshold);
	heap_totals__warn(&tracker->totals, &warnings);
	array__for_each(text, &warnings.texts)
		log__message("%s", *text);
	warnings__exit(&warnings);
}

void heap_tracker__exit(struct heap_tracker *tracker)
{
	if (!tracker->queue)
		return;
	munmap(tracker->queue, sizeof(*tracker->queue));
	close(tracker->fd);
	free(tracker->passed.at);
	tracker->queue = NULL;
}
