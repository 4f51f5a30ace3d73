/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The perf.data format, as far as we read or write it. All is little-endian.
 *
 * A file:  perf_file_header, ids, perf_file_attr[], records, one
 *          perf_file_section for each feature bit that is set, features.
 * A pipe:  perf_pipe_header, then records; attrs and features are records too.
 */
#ifndef TOOLS_PERFDATA_FORMAT_H
#define TOOLS_PERFDATA_FORMAT_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/param.h>

#include "perfdata/uapi.h"

#define PERF_FILE_MAGIC 0x32454c4946524550ULL /* "PERFILE2" */

/* perf 6.1 refuses a file whose attr is larger than its own. */
#define PERF_FILE_ATTR_SIZE PERF_ATTR_SIZE_VER7
/* The part of that which the headers of this build know. */
#define PERF_KNOWN_ATTR_SIZE \
	MIN(PERF_FILE_ATTR_SIZE, sizeof(struct perf_event_attr))

#define PERF_RECORD_ALIGN(size) (((size) + 7) & ~(size_t)7)
#define PERF_RECORD_SIZE_MAX 0xfff8
#define PERF_BUILD_ID_MAX 20
#define PERF_FEATURE_BITS 256

/* The file names of mappings that have no file. */
#define PERF_KERNEL_NAME "[kernel.kallsyms]"
#define PERF_VDSO_NAME "[vdso]"

struct perf_file_section {
	uint64_t offset;
	uint64_t size;
};

struct perf_pipe_header {
	uint64_t magic;
	uint64_t size; /* of this header, which tells a pipe from a file */
};

struct perf_file_header {
	uint64_t magic;
	uint64_t size;
	uint64_t attr_size; /* an attr and the section of ids that follows it */
	struct perf_file_section attrs;
	struct perf_file_section data; /* size 0: the writer never finished */
	struct perf_file_section event_types;
	uint64_t features[PERF_FEATURE_BITS / 64];
};

struct perf_file_attr {
	uint8_t attr[PERF_FILE_ATTR_SIZE];
	struct perf_file_section ids;
};

/* Below, a string is a u32 length and that many bytes, padded with NULs. */
enum perf_feature {
	PERF_FEATURE_BUILD_ID = 2, /* perf_record_build_id, back to back */
	PERF_FEATURE_HOSTNAME = 3, /* string */
	PERF_FEATURE_OSRELEASE = 4, /* string */
	PERF_FEATURE_VERSION = 5, /* string */
	PERF_FEATURE_ARCH = 6, /* string */
	PERF_FEATURE_NRCPUS = 7, /* u32 present, u32 online */
	PERF_FEATURE_CPUDESC = 8, /* string */
	PERF_FEATURE_CPUID = 9, /* string: vendor,family,model,stepping */
	PERF_FEATURE_TOTAL_MEM = 10, /* u64 kB */
	PERF_FEATURE_CMDLINE = 11, /* u32 n, string[n] */
	/* u32 n, u32 attr size, { attr, u32 ids, string, u64 id[ids] }[n] */
	PERF_FEATURE_EVENT_DESC = 12,
	/*
	 * u32 n, string[n] (CPUs of each socket); the same for each core;
	 * { u32 core, u32 socket }[present CPUs]; optional facts about dies.
	 */
	PERF_FEATURE_CPU_TOPOLOGY = 13,
	/* u32 n, { u32 node, u64 kB, u64 free kB, string of CPUs }[n] */
	PERF_FEATURE_NUMA_TOPOLOGY = 14,
	PERF_FEATURE_PMU_MAPPINGS = 16, /* u32 n, { u32 type, string }[n] */
	/*
	 * u32 version (1), u32 n,
	 * { u32 level, line size, sets, ways; string type, size, CPUs }[n]
	 */
	PERF_FEATURE_CACHE = 20,
	/*
	 * u64 version (1), u64 block size, u64 n,
	 * { u64 node, u64 bits, u64 bits, u64 bitmap[(bits + 63) / 64] }[n]
	 */
	PERF_FEATURE_MEM_TOPOLOGY = 22,
	PERF_FEATURE_COMPRESSED = 27, /* struct perf_compression */
	/* u32 n, { u32 caps, { string name, value }[caps], string PMU }[n] */
	PERF_FEATURE_PMU_CAPS = 31,
};

#define PERF_CACHE_VERSION 1
#define PERF_COMPRESSION_ZSTD 1

struct perf_compression {
	uint32_t version;
	uint32_t type;
	uint32_t level;
	uint32_t ratio;
	uint32_t max_size; /* the most that one record expands to */
};

/* Records that tools write. They never end in a sample_id. */
enum perf_user_record {
	PERF_RECORD_USER_FIRST = 64,
	PERF_RECORD_HEADER_ATTR = 64, /* attr, u64 id[] */
	PERF_RECORD_HEADER_TRACING_DATA = 66, /* u32: bytes after the record */
	PERF_RECORD_HEADER_BUILD_ID = 67,
	PERF_RECORD_FINISHED_ROUND = 68,
	PERF_RECORD_AUXTRACE = 71, /* u64: bytes after the record */
	PERF_RECORD_EVENT_UPDATE = 78,
	PERF_RECORD_HEADER_FEATURE = 80,
	PERF_RECORD_COMPRESSED = 81, /* the next piece of one zstd stream */
	PERF_RECORD_COMPRESSED2 = 83, /* u64 size, then the same, padded */
};

struct perf_record_mmap {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, len, pgoff;
	char filename[];
};

struct perf_record_mmap2 {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, len, pgoff;
	union {
		struct {
			uint32_t maj, min;
			uint64_t ino, ino_generation;
		};
		struct { /* with PERF_RECORD_MISC_MMAP_BUILD_ID */
			uint8_t build_id_size;
			uint8_t reserved[3];
			uint8_t build_id[PERF_BUILD_ID_MAX];
		};
	};
	uint32_t prot, flags;
	char filename[];
};

struct perf_record_comm {
	struct perf_event_header header;
	uint32_t pid, tid;
	char comm[];
};

/* PERF_RECORD_FORK and PERF_RECORD_EXIT */
struct perf_record_task {
	struct perf_event_header header;
	uint32_t pid, ppid, tid, ptid;
	uint64_t time;
};

struct perf_record_lost {
	struct perf_event_header header;
	uint64_t id, lost;
};

struct perf_record_lost_samples {
	struct perf_event_header header;
	uint64_t lost;
};

/* PERF_RECORD_THROTTLE and PERF_RECORD_UNTHROTTLE */
struct perf_record_throttle {
	struct perf_event_header header;
	uint64_t time, id, stream_id;
};

struct perf_record_ksymbol {
	struct perf_event_header header;
	uint64_t address;
	uint32_t len;
	uint16_t type, flags;
	char name[];
};

/*
 * From Linux 6.19 on, a sample's call chain may end in this mark and a cookie.
 * The user's frames then come in a later record that has the same cookie.
 */
#define PERF_USER_DEFERRED_MARK ((uint64_t)-640)
#define PERF_DEFERRED_CALLCHAIN_RECORD 22
#define PERF_ATTR_DEFER_CALLCHAIN_BIT 38 /* of the flags after read_format */

struct perf_record_deferred_callchain {
	struct perf_event_header header;
	uint64_t cookie, nr;
	uint64_t ips[];
};

struct perf_record_cgroup {
	struct perf_event_header header;
	uint64_t id;
	char path[];
};

/* Without this bit in misc, a build id is PERF_BUILD_ID_MAX bytes long. */
#define PERF_RECORD_MISC_BUILD_ID_SIZE (1 << 15)

struct perf_record_build_id {
	struct perf_event_header header;
	int32_t pid;
	uint8_t build_id[PERF_BUILD_ID_MAX];
	uint8_t build_id_size;
	uint8_t reserved[3];
	char filename[];
};

#define PERF_EVENT_UPDATE_NAME 2

struct perf_record_event_update {
	struct perf_event_header header;
	uint64_t type, id;
	char data[];
};

struct perf_record_feature {
	struct perf_event_header header;
	uint64_t feature;
	char data[];
};

/* Whether @path is a plain file that starts as a recording does. */
bool is_recording(const char *path);

#endif
