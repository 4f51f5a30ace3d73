#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The PostgreSQL recipe of Documentation/recipes.md: a server on node 0, with its
# memory on the last node and then on node 0. It listens on a Unix socket only.
# check: no
# check-all: zen4
# hardware: no, it builds a server
# timeout: 3000
# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"
# shellcheck source=selftests/lib/budget.sh
. "$IBS_SRC/selftests/lib/budget.sh"

export PATH="$PWD/pg/bin:$PATH" LD_LIBRARY_PATH="$PWD/pg/lib"
far=$(sed 's/.*[,-]//' /sys/devices/system/node/has_cpu)
[ "${far:-0}" != 0 ] || tap_skip_all "there is only one NUMA node"
size=$((IBS_PERIOD / 4096)) # of 15 MB each

budget_lift
home=$(mktemp -d)
chown nobody "$home"
export PGDATA="$home/data" PGHOST="$home" PGUSER=postgres LC_ALL=C

as_owner() (
	cd "$home" && setpriv --reuid=nobody --regid=nogroup --clear-groups "$@"
)

# Not through pg_ctl, whose server would outlive a test that is killed.
start_server() {
	(
		exec >>server.log 2>&1
		as_owner numactl --cpunodebind=0 --membind="$1" postgres -k "$home" -c listen_addresses= \
			-c fsync=off -c autovacuum=off -c shared_buffers=$((112 + 16 * size))MB
	) &
	until pg_isready -q; do
		kill -0 $! || return
		sleep 0.5
	done
}

bench() {
	"$@" numactl --cpunodebind="$far" pgbench -n -M prepared -c 2 -t $((100 * size)) --random-seed=1 \
		-b select-only@49 -f scan.sql@1
}

# pg_prewarm fills the shared buffers, which a large scan would go around.
record() {
	psql -qc "CREATE EXTENSION IF NOT EXISTS pg_prewarm" \
		-c "SELECT pg_prewarm('pgbench_accounts'), pg_prewarm('pgbench_accounts_pkey')" &&
		bench ibsrec -e ibs_op:NB_LOCAL_ONLY:u,ibs_op:NB_REMOTE_ONLY:u -c "$IBS_PERIOD" \
			--archive -p "$(head -1 "$PGDATA/postmaster.pid")" -o "$1" --
}

record_locks() {
	ibsrec --for locks -c "$IBS_PERIOD" -p "$(head -1 "$PGDATA/postmaster.pid")" -o locks.data -- \
		pgbench -n -M prepared -c 2 -t $((500 * size))
}

list_regions() {
	psql -At -c '\echo in shared memory' \
		-c 'SELECT off, size, name FROM pg_shmem_allocations WHERE name IS NOT NULL AND off IS NOT NULL' \
		>regions.txt
}

echo 'SELECT sum(abalance) FROM pgbench_accounts' >scan.sql
tap_check "initdb" as_owner initdb --no-sync -U postgres -A trust
tap_check "start, with memory on the other node" start_server "$far"
tap_check "fill the tables" pgbench -i -q -s $size
tap_check "list the shared memory" list_regions
tap_check "record" record remote.data
tap_check "stop" as_owner pg_ctl stop -s -t 600
tap_check "start, with local memory" start_server 0
tap_check "record again" record local.data
tap_check "record the locks" record_locks
tap_check "stop again" as_owner pg_ctl stop -s -t 600
rm -r "$home"
budget_restore
tap_done
