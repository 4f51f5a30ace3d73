// SPDX-License-Identifier: GPL-2.0
// Two threads read and write one LevelDB: leveldb-load FOLDER ROUNDS.
#include <cstdlib>
#include <string>
#include <thread>

#include "leveldb/db.h"

static void work(leveldb::DB *db, long rounds, unsigned int seed)
{
	std::string value(100, 'v'), found;

	for (long i = 0; i < rounds; i++) {
		std::string key = std::to_string(rand_r(&seed) % 50000);

		if (i % 4)
			db->Get({}, key, &found);
		else
			db->Put({}, key, value);
	}
}

int main(int argc, char **argv)
{
	leveldb::Options options;
	leveldb::DB *db;

	options.create_if_missing = true;
	options.write_buffer_size = 1 << 20;
	if (argc != 3 || !leveldb::DB::Open(options, argv[1], &db).ok())
		return 1;
	std::thread other(work, db, atol(argv[2]), 1);
	work(db, atol(argv[2]), 2);
	other.join();
	delete db;
}
