# SPDX-License-Identifier: GPL-2.0
# Installation and packages. Documentation/install.md describes them.

PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/.*IBS_VERSION "\(.*\)"/\1/p' tools/lib/util/version.h)
PACKAGE := ibs-pseudo

# Quoted here, once, so that PREFIX and DESTDIR may hold spaces.
ROOT = '$(DESTDIR)$(PREFIX)'
DKMS_SOURCE = '$(DESTDIR)/usr/src/$(PACKAGE)-$(VERSION)'
COMPLETIONS := share/bash-completion/completions
MAN_PAGES := $(wildcard Documentation/man/*.1)
MODULE_SOURCES := kmod/Makefile kmod/Kbuild \
	$(filter-out %.mod.c,$(call find,kmod include,%.c %.h))

.PHONY: install uninstall dkms-source dkms-install dkms-uninstall deb
install: tools ## install the tools [PREFIX=/usr/local DESTDIR=]
	$(Q)install -D -t $(ROOT)/bin $(COMMANDS:%=$(B)/%)
	$(Q)install -D -m 644 -t $(ROOT)/lib/ibs_pseudo $(PRELOAD)
	$(Q)install -D -m 644 -t $(ROOT)/include/ibs include/ibs/abi.h
	$(Q)install -D -m 644 -t $(ROOT)/share/man/man1 $(MAN_PAGES)
	$(Q)set -e; for command in $(COMMANDS); do \
		install -D -m 644 tools/packaging/completion/ibs.bash $(ROOT)/$(COMPLETIONS)/$$command; done
	@echo Installed $(COMMANDS) in $(ROOT)/bin

uninstall: ## remove what install put there
	$(Q)rm -f $(addprefix $(ROOT)/,$(COMMANDS:%=bin/%) $(COMMANDS:%=$(COMPLETIONS)/%) \
		$(MAN_PAGES:Documentation/man/%=share/man/man1/%) include/ibs/abi.h \
		lib/ibs_pseudo/libibsalloc.so)
	$(Q)rmdir $(ROOT)/include/ibs $(ROOT)/lib/ibs_pseudo 2>/dev/null || true

dkms-source:
	$(Q)rm -rf $(DKMS_SOURCE)
	$(Q)set -e; for file in $(MODULE_SOURCES); do install -D -m 644 $$file $(DKMS_SOURCE)/$$file; done
	$(Q)sed 's/@VERSION@/$(VERSION)/' kmod/dkms.conf >$(DKMS_SOURCE)/dkms.conf

DKMS = dkms $1 $(PACKAGE)/$(VERSION) --sourcetree '$(DESTDIR)/usr/src' $(DKMS_FLAGS)
NEED_DKMS = command -v dkms >/dev/null || { \
	echo 'There is no dkms on PATH. Run this as root, after: apt-get install dkms linux-headers-amd64' >&2; \
	exit 1; }

# DKMS would keep a module that it built from older sources of this version.
dkms-install: ## install the module through DKMS, which rebuilds it for new kernels
	@$(NEED_DKMS)
	$(Q)$(MAKE) dkms-uninstall
	$(Q)$(MAKE) dkms-source
	$(Q)$(call DKMS,install)

dkms-uninstall: ## remove it again
	@$(NEED_DKMS)
	$(Q)[ -z "$$($(call DKMS,status))" ] || $(call DKMS,remove) $(if $(filter -k,$(DKMS_FLAGS)),,--all)
	$(Q)rm -rf $(DKMS_SOURCE)

deb: ## build the tools package and the DKMS package in build/deb/
	$(Q)tools/packaging/deps/install build deb
	$(Q)tools/packaging/debian/build $(O)/deb $(VERSION)
