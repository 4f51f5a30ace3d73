# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Debian's kernels, unpacked in $CACHE/kernel/SERIES. Each ends up with the same
# three entries: vmlinuz, modules/ and headers/.

# shellcheck source=selftests/machine/cache.sh
. "$(dirname "${BASH_SOURCE[0]}")/cache.sh"

# newest_abi RELEASE SERIES FLAVOUR: such as 6.1.0-50 or 6.12.95+deb12.
newest_abi()
{
	debian "$1" apt-cache pkgnames "linux-headers-$2." |
		sed -nE 's/^linux-headers-([0-9.]+(-[0-9]+|\+deb[0-9.]+))-'"$3"'$/\1/p' |
		sort -V | tail -n 1 | grep . || die "Debian $1 has no Linux $2"
}

# Debian has split its kernel packages in several ways: take those that exist.
kernel_packages()
{
	local release=$1 series=$2 abi=$3 flavour=$4

	debian "$release" apt-cache pkgnames linux- | grep -Fx -f <(printf 'linux-%s\n' \
		{image,binary-unsigned,modules,base,headers}"-$abi-$flavour" "headers-$abi-common"{,-rt} \
		kbuild-{"$abi","$series"})
}

# Make programs from a newer release run on its own C library, with no chroot.
wrap_programs()
{
	local libs=$PWD/usr/lib/x86_64-linux-gnu program

	find "$@" -type f -perm -u+x ! -name '*.so*' ! -name '*.real' | while read -r program; do
		[ "$(head -c 4 "$program" | tr -d '\0')" = $'\177ELF' ] || continue
		mv "$program" "$program.real"
		cat >"$program" <<-END
			#!/bin/sh
			exec "$libs/ld-linux-x86-64.so.2" --library-path "$libs" \\
				--argv0 "\$0" "$PWD/$program.real" "\$@"
		END
		chmod +x "$program"
	done
}

unpack_toolchain()
{
	local packages

	mapfile -t packages < <(debian "$1" apt-get install -s --no-install-recommends \
		gcc-14-x86-64-linux-gnu libelf1t64 libdw1t64 libssl3t64 | awk '/^Inst/ { print $2 }')
	unpack "$1" "${packages[@]}"
	wrap_programs usr/bin usr/libexec usr/lib/linux-kbuild-*
	ln -s x86_64-linux-gnu-as usr/bin/as
	ln -s usr/bin toolchain
}

unpack_kernel()
{
	local series=${1%-*} release=$2 flavour=amd64 abi packages

	[ "$series" = "$1" ] || flavour=${1#*-}-amd64
	abi=$(newest_abi "$release" "$series" "$flavour")
	say "downloading Linux $abi (about 150 MB, once)"
	mapfile -t packages < <(kernel_packages "$release" "$series" "$abi" "$flavour")
	unpack "$release" "${packages[@]}"
	[ "$release" = bookworm ] || unpack_toolchain "$release"

	ln -s "$(find . -name 'vmlinuz*' -type f -print -quit)" vmlinuz
	ln -s "$(find . -path "*lib/modules/$abi-$flavour/kernel" -printf '%h')" modules
	ln -s "usr/src/linux-headers-$abi-$flavour" headers
	sed -i -E "s|([ =])/usr/src/|\1$PWD/usr/src/|" headers/Makefile
}

build_debug_kernel()
{
	local missing

	"$TOP/tools/packaging/deps/install" debug-kernel
	say "building Linux 6.12 with KASAN, UBSAN, lockdep and kmemleak (some 15 minutes, once)"
	unpack bookworm linux-source-6.12
	mkdir headers modules
	tar -xf usr/src/linux-source-6.12.tar.xz -C headers --strip-components 1
	rm -r usr
	unset MAKEFLAGS MAKELEVEL
	logged build.log make -C headers allnoconfig KCONFIG_ALLCONFIG="$MACHINE/debug.config"
	# Kconfig drops an option whose dependencies are missing without a word.
	missing=$(grep ^CONFIG "$MACHINE/debug.config" | grep -vxFf headers/.config || true)
	[ -z "$missing" ] || die "the debug kernel would lack $missing"
	# Sanitizing lockdep itself would take a third of the guest's time.
	with_progress build.log 'AR  *[a-z]*/built-in.a' make -C headers -j"$(nproc)" \
		KASAN_SANITIZE_lockdep.o=n UBSAN_SANITIZE_lockdep.o=n bzImage modules
	ln -s headers/arch/x86/boot/bzImage vmlinuz
}

# fetch_kernel SERIES[-FLAVOUR]: sets KERNEL to its folder.
fetch_kernel()
{
	KERNEL=$CACHE/kernel/$1
	case $1 in
	6.1 | 6.12 | 6.1-* | 6.12-*) cached "kernel/$1" unpack_kernel "$1" bookworm ;;
	7.[23] | 7.[23]-*) cached "kernel/$1" unpack_kernel "$1" trixie ;;
	debug)
		KERNEL+=-$(cksum <"$MACHINE/debug.config" | cut -d ' ' -f 1)
		cached "${KERNEL#"$CACHE/"}" build_debug_kernel
		;;
	*) die "no kernel '$1': choose 6.1, 6.12, 7.2 or 7.3, maybe with -rt or -cloud; or debug" ;;
	esac
	export KERNEL
}
