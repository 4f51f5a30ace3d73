# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What the machine's scripts share: the cache, its locks, and Debian packages
# that are unpacked there instead of being installed.

MACHINE=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
TOP=${MACHINE%/selftests/machine}
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/ibs_pseudo
export MACHINE TOP CACHE

say()
{
	echo "machine: $*" >&2
}

die()
{
	say "$@"
	exit 1
}

# locked NAME CMD...: the cache is shared by every checkout of this user.
locked()
{
	local name=$1

	shift
	mkdir -p "$CACHE/locks"
	(
		flock -n 9 || {
			say "waiting for another build of $name"
			flock 9
		}
		"$@"
	) 9>"$CACHE/locks/$name"
}

fill_once()
{
	local dir=$1

	shift
	[ ! -e "$dir/.complete" ] || return 0
	rm -rf "$dir"
	mkdir -p "$dir"
	cd "$dir" || exit
	"$@" >&2
	touch "$dir/.complete"
}

# cached NAME CMD...: run CMD in an empty $CACHE/NAME, unless it once succeeded.
cached()
{
	local name=$1

	shift
	[ -e "$CACHE/$name/.complete" ] ||
		locked "${name//\//-}" fill_once "$CACHE/$name" "$@"
}

failed()
{
	tail -n 40 "$1" | cut -c 1-200 >&2
	die "that step failed; all its output is in $(realpath "$1")"
}

# logged FILE CMD...: show CMD's output only if it fails.
logged()
{
	local log=$1

	shift
	"$@" >"$log" 2>&1 || failed "$log"
}

# with_progress FILE PATTERN CMD...: like logged, but show what matches PATTERN meanwhile.
with_progress()
{
	local log=$1 pattern=$2

	shift 2
	"$@" 2>&1 | tee "$log" | { grep -o --line-buffered "$pattern" >&2 || true; } ||
		failed "$log"
}

# mirror_of SUFFIX: where this system gets its own release, or its -security suite.
mirror_of()
{
	# shellcheck disable=SC2016
	apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' |
		awk -v suite="^(bookworm|trixie|stable|oldstable)$1\$" \
			'$2 ~ suite && !seen++ { print $1 }'
}

debian_sources()
{
	local signed='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]' main security

	main=$(mirror_of '')
	security=$(mirror_of -security)
	[ "$main" ] || die "apt has no Debian source, and the machine is made of Debian's packages"
	echo "deb $signed $main $1 main"
	echo "deb-src $signed $main $1 main"
	echo "deb $signed $main $1-backports main"
	[ -z "$security" ] || echo "deb $signed $security $1-security main"
}

# apt_private RELEASE TOOL ARGS...: apt with lists of its own, needing no root.
apt_private()
{
	local dir=$CACHE/apt/$1 tool=$2

	shift 2
	"$tool" -q -o Dir::Etc::SourceList="$dir/sources.list" -o Dir::Etc::SourceParts=- \
		-o Dir::State::Lists="$dir/lists" -o Dir::State::status=/dev/null \
		-o Dir::Cache="$dir" -o Dir::Cache::pkgcache=pkgcache.bin \
		-o Dir::Cache::srcpkgcache=srcpkgcache.bin -o Acquire::Languages=none \
		-o APT::Sandbox::User="$(id -un)" "$@"
}

apt_update()
{
	local dir=$CACHE/apt/$1

	# Mirrors drop old versions, so old lists name files that are gone.
	[ -z "$(find "$dir/updated" -mmin -720 2>/dev/null)" ] || return 0
	mkdir -p "$dir/lists/partial"
	debian_sources "$1" >"$dir/sources.list"
	logged "$dir/update.log" apt_private "$1" apt-get update --error-on=any
	touch "$dir/updated"
}

# debian RELEASE TOOL ARGS...
debian()
{
	locked "apt-$1" apt_update "$1"
	apt_private "$@"
}

# unpack RELEASE PACKAGE...: into the current folder.
unpack()
{
	local release=$1 deb

	shift
	logged download.log debian "$release" apt-get download "$@"
	for deb in *.deb; do
		dpkg -x "$deb" .
		rm "$deb"
	done
	rm download.log
}
