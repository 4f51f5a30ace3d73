# SPDX-License-Identifier: GPL-2.0
# Each folder tools/ibsNAME is a command. All link tools/cli and the library.

COMMANDS := $(notdir $(wildcard tools/ibs*))
LIBRARY := $(B)/libibs.a
CLI := $(B)/libibscli.a
PRELOAD := $(B)/libibsalloc.so

# ibsrec is copied to production hosts, so it must link without the report's.
LIBS_ibsrec := -lpfm -lcap -lzstd -lm
LIBS := $(LIBS_ibsrec) -ldw -lelf -liberty -lsmartcols -ljson-c -lZydis \
	-larchive -lprotobuf-c -lz -lncursesw -ltinfo

PPROF := $(O)/generated/profile.pb-c
$(PPROF).c: $(PPROF).h ;
$(PPROF).h: tools/lib/export/pprof/profile.proto | $(O)/.libraries-found
	$(call say,PROTO)
	$(Q)protoc-c --proto_path=$(<D) --c_out=$(@D) $(<F)
$(call objects,tools/lib/export/pprof): $(PPROF).h

.PHONY: tools
tools: $(LIBRARY) $(COMMANDS:%=$(B)/%) $(PRELOAD) ## build the tools alone

$(LIBRARY): $(call objects,kmod/core tools/lib) $(B)/obj/$(PPROF).o \
		$(call folders,kmod/core tools/lib)
	$(archive)

$(CLI): $(call objects,tools/cli) $(call folders,tools/cli)
	$(archive)

$(COMMANDS:%=$(B)/%): $(B)/%: $$(call objects,tools/$$*) $(CLI) $(LIBRARY)
	$(call link,$(or $(LIBS_$*),$(LIBS)))

# It is loaded into users' programs, which have no sanitizer run time.
# Its unwinder is a private copy: the shared one calls malloc() under a lock.
$(B)/obj/tools/preload/%.o $(PRELOAD): OWN_FLAGS := \
	-fPIC -fvisibility=hidden -fno-omit-frame-pointer -fno-sanitize=all
$(PRELOAD): $(call objects,tools/preload)
	$(call link,-shared -static-libgcc -ldl)
