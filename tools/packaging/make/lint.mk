# SPDX-License-Identifier: GPL-2.0

.PHONY: lint format
lint: ## check style and run the static analysers [FILES=...]
	$(Q)tools/packaging/deps/install build lint
	$(Q)$(MAKE) $(PPROF).h
	$(Q)TOOL_FLAGS='$(LANGUAGE)' selftests/scripts/lint $(FILES)

format: ## put C into the kernel's style [FILES=...]
	$(Q)clang-format -i $(filter %.c %.h,$(call find,$(FILES),%) $(FILES)) \
		$(if $(FILES),,$(filter-out %.mod.c,$(call find,include kmod tools selftests,%.c %.h)))
