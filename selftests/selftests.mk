# SPDX-License-Identifier: GPL-2.0
# Tests, benchmarks and fuzzers. Documentation/internals/testing.md has the conventions.

export IBS_CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/ibs_pseudo
HARNESS := $(IBS_CACHE)/kernel-files/kselftest_harness.h
TEST_LIBRARY := $(B)/selftests/libtest.a
FUZZ_SECONDS ?= 60

programs_in = $(patsubst %.c,$(B)/%,$(call find,$(1:%=selftests/%),%.c))
C_PROGRAMS := $(call programs_in,host guest programs bench stress)
FUZZERS := $(call programs_in,fuzz)

$(HARNESS):
	$(Q)selftests/scripts/kernel-files >/dev/null

# The harness's macros mix signedness, leave parameters unused and declare nothing.
$(B)/obj/selftests/%.o: OWN_FLAGS := -g -fno-omit-frame-pointer -Iselftests/lib \
	-isystem $(dir $(HARNESS)) -Wno-sign-compare -Wno-unused-parameter -Wno-missing-prototypes
$(call objects,selftests/lib selftests/host selftests/guest selftests/stress): | $(HARNESS)

$(TEST_LIBRARY): $(call objects,selftests/lib) $(call folders,selftests/lib)
	$(archive)

$(C_PROGRAMS): $(B)/%: $(B)/obj/%.o $(B)/obj/tools/cli/message.o $(TEST_LIBRARY) $(LIBRARY)
	$(call link,$(LIBS))

$(FUZZERS): $(B)/%: $(B)/obj/%.o $(B)/obj/tools/cli/message.o $(TEST_LIBRARY) $(LIBRARY)
	$(call link,-fsanitize=fuzzer $(LIBS))

# Tests look for its faults by function and line, so it is barely optimised.
$(B)/obj/selftests/workloads/%.o $(B)/selftests/planted: OWN_FLAGS := \
	-O1 -g -fno-omit-frame-pointer -fno-sanitize=all
$(B)/selftests/planted: $(call objects,selftests/workloads)
	$(call link,)

.PHONY: test-programs c-tests check check-all bench stress soak fuzz run-fuzzers test-packages
# The fuzzers are compiled too, so that a change cannot break them unseen.
test-programs: tools $(B)/selftests/planted $(call programs_in,programs) $(call objects,selftests/fuzz)
	@:

c-tests: $(call programs_in,host guest)
	@:

test-packages:
	$(Q)tools/packaging/deps/install build machine test

RUN_TESTS = selftests/run $(CPU:%=--cpu %) $(KERNEL:%=--kernel %) $(if $(V),-v) $(T)
IN_TEST_ENV := selftests/scripts/test-env $(O)

check: test-packages ## run the tests [T=NAME CPU=zen4 KERNEL=6.12 V=1]
	$(Q)$(RUN_TESTS)

check-all: test-packages ## run the slow tests too, on every CPU and kernel
	$(Q)tools/packaging/deps/install check-all deb
	$(Q)$(RUN_TESTS) --all

# A C file beside a script of the same name is that script's helper.
BENCH_SCRIPTS := $(wildcard selftests/bench/*.sh selftests/bench/*.py)
BENCHMARKS := $(BENCH_SCRIPTS) \
	$(filter-out $(addprefix $(B)/,$(basename $(BENCH_SCRIPTS))),$(call programs_in,bench))

bench: test-packages ## run the benchmarks [T=NAME]
	$(Q)tools/packaging/deps/install bench
	$(Q)$(MAKE) $(JOBS) test-programs $(call programs_in,bench)
	$(Q)set -e; for b in $(foreach b,$(BENCHMARKS),$(if $(findstring $(or $(T),/),$b),$b)); do \
		echo "== $$b"; $(IN_TEST_ENV) $$b; done

stress: test-packages ## race and fuzz the module on a debug kernel
	$(Q)$(MAKE) $(JOBS) test-programs $(call programs_in,stress)
	$(Q)$(IN_TEST_ENV) selftests/stress/run

soak: test-packages ## check counts through 30 minutes of hotplug, forks and foreign NMIs
	$(Q)$(MAKE) $(JOBS) test-programs
	$(Q)$(IN_TEST_ENV) selftests/stress/soak

fuzz: ## run each libFuzzer target [T=NAME FUZZ_SECONDS=60]
	$(Q)tools/packaging/deps/install build fuzz
	$(Q)$(MAKE) $(JOBS) VARIANT=fuzz CC=clang run-fuzzers

# selftests/fuzz/NAME.seeds/ and NAME.dict are used where they exist.
run-fuzzers: $(filter %$(T),$(FUZZERS))
	$(Q)set -e; $(foreach f,$^,mkdir -p $f.corpus; \
		$f -max_total_time=$(FUZZ_SECONDS) -timeout=20 -close_fd_mask=3 -artifact_prefix=$f. \
		$(addprefix -dict=,$(wildcard $(f:$(B)/%=%).dict)) \
		$f.corpus $(wildcard $(f:$(B)/%=%).seeds);)

.PHONY: reference
reference: tools ## write the event and metric pages of the manual
	$(Q)$(IN_TEST_ENV) selftests/scripts/update-reference

.PHONY: demo check-hw hardware-programs
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
# Silicon is far faster than the model, and has far larger caches.
ON_SILICON := IBS_SCALE=$(or $(IBS_SCALE),64)

demo: ## profile a program with known faults, in the IBS machine [HOST=1: here]
	$(Q)$(if $(ON_HOST),,selftests/demo/announce)
	$(Q)tools/packaging/deps/install build $(if $(ON_HOST),,machine)
	$(Q)$(MAKE) $(JOBS) test-programs $(if $(ON_HOST),module)
	$(Q)$(if $(ON_HOST),$(ON_SILICON)) $(IN_TEST_ENV) selftests/demo/run $(O)/demo $(if $(ON_HOST),host)

# Some shells export HOST as the host's name.
demo: ON_HOST = $(and $(filter command,$(origin HOST)),$(filter 1,$(HOST)))

check-hw: ## check the module on this host's own IBS, and write a report [LOAD=yes SUSPEND=yes T=NAME]
	$(Q)mkdir -p $(O)
	$(Q)$(ON_SILICON) $(IN_TEST_ENV) selftests/hardware/run $(LOAD:%=--load=%) \
		$(SUSPEND:%=--suspend=%) kmod/ibs_pseudo.ko $(O) $(T) || exit $$(($$? != 4))

# check-hw makes this once it has been allowed to go on.
hardware-programs:
	$(Q)tools/packaging/deps/install build test
	$(Q)selftests/programs/perf-6.12 --fetch
	$(Q)$(MAKE) $(JOBS) test-programs module
