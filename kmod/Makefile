# SPDX-License-Identifier: GPL-2.0
KDIR ?= /lib/modules/$(shell uname -r)/build

modules modules_install clean:
	@test -d $(KDIR) || { \
		echo "No kernel headers in $(KDIR)." >&2; \
		echo "Install them (apt-get install linux-headers-$$(uname -r)), or name them with KDIR=." >&2; \
		exit 1; }
	$(MAKE) -C $(KDIR) M=$(CURDIR) $@

.PHONY: modules modules_install clean
