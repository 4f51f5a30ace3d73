#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Install by both routes, from a clone outside the checkout, into the folders
# source/ and packages/. Nothing is installed on the host. The clone is of the
# last commit, and is gone before the guest runs.
set -eux

here=$PWD
clone=$(mktemp -d)
trap 'rm -rf "$clone"' EXIT
git clone -q "file://$IBS_SRC" "$clone/ibs"
cd "$clone/ibs"

headers=$("$IBS_SRC/selftests/machine/fetch-kernel" "$IBS_KERNEL")/headers
release=$(sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' "$headers/include/generated/utsrelease.h")
PATH=${headers%/*}/toolchain:$PATH

# dkms_flags ROOT
dkms_flags() {
	mkdir -p "$1/var/lib/dkms" "$1/lib/modules/$release"
	echo "--dkmstree $1/var/lib/dkms --installtree $1/lib/modules -k $release" \
		"--kernelsourcedir $(realpath "$headers") --no-depmod"
}

# DKMS cannot cope with every character of this folder's name.
root=$clone/source
make -s -j"$(nproc)" install DESTDIR="$root" PREFIX='/opt/ibs tools'
make -s dkms-install DESTDIR="$root" DKMS_FLAGS="$(dkms_flags "$root")"
cp -a "$root" "$here/source"
make -s uninstall DESTDIR="$root" PREFIX='/opt/ibs tools'
make -s dkms-uninstall DESTDIR="$root" DKMS_FLAGS="$(dkms_flags "$root")"
find "$root" ! -type d >"$here/left-after-uninstall"

root=$clone/packages
make -s deb
cp build/deb/*.deb "$here"
for package in "$here"/*.deb; do
	dpkg -x "$package" "$root"
done
# shellcheck disable=SC2046 # several options
dkms install "$(basename "$root"/usr/src/* | sed 's,-\([0-9]\),/\1,')" \
	--sourcetree "$root/usr/src" $(dkms_flags "$root")
cp -a "$root" "$here/packages"
