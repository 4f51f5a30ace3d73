# SPDX-License-Identifier: GPL-2.0
# How user-space C is compiled. CFLAGS, CPPFLAGS and LDFLAGS are the user's.

CFLAGS ?= -O2 -g
WERROR ?= 1

# An instrumented build (VARIANT=sanitize or fuzz) has a folder of its own.
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
FLAGS_sanitize := -O1 -fno-omit-frame-pointer $(SANITIZERS)
FLAGS_fuzz := $(FLAGS_sanitize) -fsanitize=fuzzer-no-link
B := $(O)$(VARIANT:%=/%)

LANGUAGE := -std=gnu11 -D_GNU_SOURCE -Iinclude -Itools/lib -Itools -isystem $(O)/generated \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I smartcols 2>/dev/null))
WARNINGS := -Wall -Wextra -Wmissing-prototypes $(if $(filter 1,$(WERROR)),-Werror)
# OWN_FLAGS is set for each kind of target.
ALL_CFLAGS = $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -pthread $(FLAGS_$(VARIANT)) $(OWN_FLAGS)

Q := $(if $(V),,@)
say = $(if $(V)$(findstring s,$(firstword $(MAKEFLAGS))),@,@printf '  %-6s %s\n' $1 $@;) mkdir -p $(@D)

# $(call find,FOLDERS,PATTERN) looks in subfolders too.
find = $(sort $(foreach f,$(wildcard $(1:=/*)),$(call find,$f,$2) $(filter $2,$f)))
objects = $(patsubst %.c,$(B)/obj/%.o,$(call find,$1,%.c))
# A folder's time changes when a source is removed from it.
folders = $(sort $(dir $(call find,$1,%.c)))

define link
$(call say,LINK)
$(Q)$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $(filter %.o %.a,$^) -Wl,--as-needed $1
endef

define archive
$(call say,AR)
$(Q)rm -f $@ && $(AR) qcs $@ $(filter %.o,$^)
endef

# A source may .incbin the web assets in its own folder.
$(B)/obj/%.o: %.c $$(wildcard $$(addprefix $$(*D)/*.,css js html)) | $(O)/.libraries-found
	$(call say,CC)
	$(Q)$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(O)/.libraries-found: tools/packaging/deps/build.txt
	$(Q)CC='$(CC) $(CPPFLAGS)' tools/packaging/deps/check-libraries
	$(Q)mkdir -p $(@D) && touch $@

-include $(call find,$(B)/obj,%.d)
