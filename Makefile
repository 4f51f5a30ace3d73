# SPDX-License-Identifier: GPL-2.0
# Sources are found by wildcard: a new file needs no edit here. See `make help`.

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDEXPANSION:
.SECONDARY:

O := build
KDIR ?= /lib/modules/$(shell uname -r)/build

.PHONY: all module clean help
all: tools module ## build the tools, and the module where there are kernel headers

include tools/packaging/make/compile.mk
include tools/packaging/make/tools.mk
include selftests/selftests.mk
include tools/packaging/make/lint.mk
include tools/packaging/make/install.mk

module:
ifneq ($(wildcard $(KDIR)/Makefile),)
	$(Q)$(MAKE) -C kmod KDIR=$(abspath $(KDIR))
else
	@echo 'The module was not built: there are no kernel headers in $(KDIR).'
	@echo 'Install them (Debian: apt-get install linux-headers-$$(uname -r)), or set KDIR.'
endif

clean: ## remove what was built; downloads stay in ~/.cache/ibs_pseudo
	$(Q)rm -rf $(O)
	$(Q)git clean -qfdX kmod 2>/dev/null || $(MAKE) -C kmod clean

help: ## show this list
	@sed -n 's/^\([a-z-]*\):.* ## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t 14
