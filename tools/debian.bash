# shellcheck shell=bash
# Fetches Debian packages of any architecture, and source packages, from the machine's own apt
# sources. Nothing is installed, and apt's state is not touched: we keep our own under $CACHE.

CACHE=${GCWHY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/gcwhy}

# private_apt STATE_NAME ARCH apt-get|apt-cache ARGUMENT...
private_apt() {
	local state=$CACHE/apt/$1 arch=$2 tool=$3
	shift 3
	"$tool" -o "APT::Architecture=$arch" -o "APT::Architectures=$arch" -o "Dir::Cache=$state" \
		-o "Dir::State::lists=$state/lists" -o Dir::State::status=/dev/null \
		-o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=/dev/null \
		-o Acquire::Languages=none -o Acquire::Retries=3 -o "APT::Sandbox::User=$(id -un)" "$@"
}

# refresh_lists STATE_NAME ARCH deb|deb-src
refresh_lists() {
	local state=$CACHE/apt/$1
	[[ -z $(find "$state/fresh" -mmin -60 2>/dev/null) ]] || return 0
	mkdir -p "$state/lists/partial"
	apt-get indextargets --format "$3"' $(REPO_URI) $(RELEASE) $(COMPONENT)' \
		'Origin: Debian' 'Identifier: Packages' | sort -u >"$state/sources.list"
	if [[ ! -s $state/sources.list ]]; then
		echo "apt knows of no Debian archive: run apt-get update" >&2
		return 1
	fi
	private_apt "$1" "$2" apt-get -qq update >&2 && touch "$state/fresh"
}

# unpack_packages ARCH DIR PACKAGE...: just those, not what they depend on.
unpack_packages() (
	local arch=$1 dir=$2 deb
	shift 2
	refresh_lists "$arch" "$arch" deb
	mkdir -p "$dir/.debs"
	cd "$dir/.debs" || exit
	private_apt "$arch" "$arch" apt-get -qq download "$@" >&2
	for deb in *.deb; do
		dpkg-deb -x "$deb" "$dir"
		dpkg-deb -W --showformat '${source:Package} ${source:Version}\n' "$deb" >>"$dir/versions"
	done
	rm -r "$dir/.debs"
)

# first_dependency ARCH PACKAGE: what a metapackage stands for.
first_dependency() {
	refresh_lists "$1" "$1" deb
	private_apt "$1" "$1" apt-cache depends "$2" | awk '$1 == "Depends:" && !seen++ { print $2 }'
}

# unpack_source PACKAGE DIR: with Debian's patches applied.
unpack_source() (
	local arch
	arch=$(dpkg --print-architecture)
	refresh_lists source "$arch" deb-src
	mkdir -p "$2.download"
	cd "$2.download" || exit
	private_apt source "$arch" apt-get -qq source --download-only "$1" >&2
	dpkg-source -q --no-check --no-copy -x ./*.dsc "$2" >&2
	rm -r "$2.download"
)

# cached NAME FUNCTION ARGUMENT...: has the function fill $CACHE/NAME, whose path is its first
# argument, unless that was done before. Prints the path.
cached() (
	set -e
	local dir=$CACHE/$1
	mkdir -p "$CACHE"
	exec 9>"$dir.lock"
	flock 9
	if [[ ! -e $dir/.complete ]]; then
		rm -rf "$dir"
		mkdir "$dir"
		"$2" "$dir" "${@:3}" >&2
		touch "$dir/.complete"
	fi
	echo "$dir"
)
