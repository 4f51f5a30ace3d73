// SPDX-License-Identifier: GPL-2.0
// Two threads take the locks of one heap object. `busy` is taken four times as often as `quiet`.
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <pthread.h>
#include <thread>

#define APART __attribute__((noipa))

struct server {
	pthread_mutex_t quiet = PTHREAD_MUTEX_INITIALIZER;
	long requests = 0;
	pthread_mutex_t busy = PTHREAD_MUTEX_INITIALIZER;
	long bytes = 0;
	std::mutex cache;
	pthread_spinlock_t spin;
	std::atomic<long> references{ 0 };
};

static pthread_mutex_t global_lock = PTHREAD_MUTEX_INITIALIZER;

static APART void count_request(server *s)
{
	pthread_mutex_lock(&s->quiet);
	s->requests++;
	pthread_mutex_unlock(&s->quiet);
	asm volatile(".rept 32; nop; .endr");
}

static APART void count_bytes(server *s)
{
	pthread_mutex_lock(&s->busy);
	s->bytes++;
	pthread_mutex_unlock(&s->busy);
	asm volatile(".rept 32; nop; .endr");
}

static APART void use_others(server *s)
{
	{
		std::lock_guard<std::mutex> guard(s->cache);
		asm volatile(".rept 32; nop; .endr");
	}
	pthread_spin_lock(&s->spin);
	pthread_spin_unlock(&s->spin);
	s->references++;
	pthread_mutex_lock(&global_lock);
	pthread_mutex_unlock(&global_lock);
	asm volatile("nop");
}

static void serve(server *s, long rounds, int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
	for (long i = 0; i < rounds; i++) {
		count_request(s);
		use_others(s);
		for (int n = 0; n < 4; n++)
			count_bytes(s);
	}
}

int main(int argc, char **argv)
{
	server *s = new server;
	long rounds = argc > 1 ? atol(argv[1]) : 0;

	pthread_spin_init(&s->spin, 0);
	std::thread other(serve, s, rounds, 1);
	serve(s, rounds, 0);
	other.join();
	delete s;
}
