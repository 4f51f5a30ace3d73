#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The tools build against the C library and kernel headers of RHEL 8 and 9, and
# pass their tests. The other libraries are this host's.
# check: no
# sanitize: no
# timeout: 3000
# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"

mkdir others
for header in Zydis Zycore archive.h archive_entry.h curses.h dwarf.h elfutils gelf.h json-c \
	libelf.h libiberty libsmartcols ncurses_dll.h perfmon protobuf-c term.h unctrl.h zconf.h \
	zlib.h zstd.h zstd_errors.h; do
	ln -s "/usr/include/$header" others
done
mkdir others/sys
ln -s /usr/include/sys/capability.h others/sys
for library in archive cap dw elf iberty json-c ncursesw pfm protobuf-c smartcols tinfo z \
	zstd Zydis; do
	ln -s "/usr/lib/x86_64-linux-gnu/lib$library".* others
done

for glibc in 2.28 2.34; do
	root=$("$IBS_SRC/selftests/scripts/conda-package" "sysroot_linux-64=$glibc")
	root=$root/x86_64-conda-linux-gnu/sysroot
	mkdir "$glibc"
	(cd "$IBS_SRC" && git ls-files -co --exclude-standard | cpio -pdm --quiet "$OLDPWD/$glibc")
	tap_check "glibc $glibc" env -u IBS_BUILD \
		CPPFLAGS="--sysroot=$root -idirafter $PWD/others" \
		LDFLAGS="-B$root/usr/lib64 -L$root/usr/lib64 -L$PWD/others -Wl,--allow-shlib-undefined" \
		"$glibc/selftests/run" --no-sanitize host/analysis host/heap host/lang host/record \
		host/report/files host/report/pinned host/report/symbols host/report/views
	tap_equal "glibc $glibc is enough" "$(
		objdump -T "$glibc"/build/ibs* "$glibc/build/libibsalloc.so" >symbols.txt &&
			grep -o 'GLIBC_2[.0-9]*' symbols.txt | cut -d _ -f 2 | { cat; echo "$glibc"; } |
			sort -V | tail -n 1)" "$glibc"
done
tap_done
