#!/bin/sh
# Builds the packages of a release. docs/installing.md says what each holds.
set -eu
umask 022
root=$(cd "$(dirname "$0")/../.." && pwd)
extension=$root/editors/vscode
targets='linux-amd64 linux-arm64 linux-ppc64le darwin-amd64 darwin-arm64 windows-amd64'
tools=${SLIPWAY_CI_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/slipway-ci}
notices=THIRD-PARTY-NOTICES.txt

fail() {
	printf '%s: %s\n' "$0" "$*" >&2
	exit 2
}
need() {
	for tool; do command -v "$tool" >/dev/null || fail "$tool is not installed"; done
}

usage='usage: cmd/release/build.sh [-v VERSION] [-o FOLDER] [archives] [deb] [vsix] [eclipse]'
version=$(sed -n 's/^  "version": "\(.*\)",.*/\1/p' "$extension/package.json")
out=$root/dist
while getopts v:o: option; do
	case $option in
	v) version=${OPTARG#v} ;;
	o) out=$OPTARG ;;
	*) fail "$usage" ;;
	esac
done
shift $((OPTIND - 1))
[ $# -gt 0 ] || set -- archives deb vsix eclipse
number='(0|[1-9][0-9]*)'
printf '%s\n' "$version" | grep -Eqx "$number\.$number\.$number" || fail "the version must be three numbers, such as 1.2.0, not $version"
need go git sha256sum
for kind; do
	case $kind in
	archives) need bsdtar ;;
	deb) need dpkg-deb ;;
	vsix)
		need node
		[ -x "$extension/node_modules/.bin/vsce" ] || fail "the extension's packages are not installed; run npm ci in editors/vscode"
		;;
	eclipse)
		need javac bsdtar
		[ -d "$tools/eclipse" ] || fail "there is no Eclipse to build against in $tools; run .ci/eclipse"
		;;
	*) fail "$usage" ;;
	esac
done
mkdir -p -- "$out"
out=$(cd -- "$out" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
mkdir "$work/bin" "$work/manual" "$work/made"
cd "$root"

# go_for TARGET ARGUMENT... runs go for a platform.
go_for() (
	export CGO_ENABLED=0 GOOS="${1%-*}" GOARCH="${1#*-}"
	shift
	exec go "$@"
)

# licences NAME FOLDER prints the licence and notice files of a dependency, which must have one.
licences() {
	printf '\n\n======== %s\n\n' "$1"
	found=$(find "$2/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname '*notice*' -o -iname patents \) ! -name '*.go' | sort)
	[ -n "$found" ] || fail "$1 has no licence file in $2"
	printf '%s\n' "$found" | while read -r file; do cat "$file"; done
}

# relays TARGET FOLDER PROGRAM puts the Linux relays in a folder. A Linux program is its own, so that one links to PROGRAM.
relays() {
	for relay in "$work"/bin/slipway-linux-*; do
		if [ "$relay" = "$work/bin/slipway-$1" ]; then ln -s "$3" "$2/slipway-$1"; else ln "$relay" "$2"; fi
	done
}

archives() {
	for target in $targets; do
		name=slipway-$version-$target exe=$(go_for "$target" env GOEXE) format=tar.gz
		[ -z "$exe" ] || format=zip
		cp -R "$work/manual" "$work/$name"
		ln "$work/bin/slipway-$target$exe" "$work/$name/slipway$exe"
		relays "$target" "$work/$name" slipway
		bsdtar -caf "$work/made/$name.$format" --uid 0 --gid 0 --uname root --gname root --no-xattrs -C "$work" "$name"
	done
}

deb() {
	for program in "$work"/bin/slipway-linux-*; do
		arch=${program##*-} tree=$work/deb-${program##*-}
		mkdir -p "$tree/DEBIAN" "$tree/usr/bin" "$tree/usr/lib/slipway" "$tree/usr/share/doc"
		cp -R "$work/manual" "$tree/usr/share/doc/slipway"
		ln "$program" "$tree/usr/bin/slipway"
		relays "linux-$arch" "$tree/usr/lib/slipway" ../../bin/slipway
		[ "$arch" != ppc64le ] || arch=ppc64el
		# Without a maintainer, dpkg warns in every later run.
		printf 'Version: %s\nArchitecture: %s\nMaintainer: %s\nInstalled-Size: %s\n' \
			"$version" "$arch" "${DEBEMAIL:-unknown}" "$(du -sk "$tree/usr" | cut -f1)" | cat cmd/release/control - >"$tree/DEBIAN/control"
		dpkg-deb --root-owner-group -Zgzip -z6 --build "$tree" "$work/made" >/dev/null
	done
}

# One package serves all platforms: the relays are half of it anyway, and a remote window runs it on another machine.
vsix() (
	mkdir "$work/vsix"
	cd "$extension"
	node build.mjs "$work/vsix/dist"
	cp -R package.json README.md media "$work/bin" "$work/manual/$notices" "$work/vsix"
	for package in diff vscode-jsonrpc; do licences "$package" "node_modules/$package"; done >>"$work/vsix/$notices"
	cd "$work/vsix"
	"$extension/node_modules/.bin/vsce" package "$version" --no-update-package-json --no-dependencies --skip-license \
		--allow-missing-repository --no-rewrite-relative-links --out "$work/made" >/dev/null
)

# The update site likewise has one plug-in for all platforms. Its jars are compressed already.
eclipse() (
	editors/eclipse/build.sh -v "$version" -b "$work/bin" -n "$work/manual/$notices" "$work/eclipse" >/dev/null
	cd "$work/eclipse/site"
	bsdtar -caf "$work/made/slipway-$version-eclipse.zip" --options compression=store -- *
)

# The manual is the pages, what they link to and what their examples run, without what was built among those.
git ls-files README.md CHANGELOG.md CONTRIBUTING.md docs definitions/builtin editors/examples editors/neovim/lua \
	editors/vscode/README.md editors/eclipse/README.md testdata/programs testdata/requests >"$work/pages"
tar -cf "$work/pages.tar" -T "$work/pages"
tar -xf "$work/pages.tar" -C "$work/manual"
chmod -R u=rwX,go=rX "$work/manual"

for target in $targets; do
	echo "building for $target"
	go_for "$target" build -trimpath -ldflags "-s -X main.version=$version" -o "$work/bin/slipway-$target$(go_for "$target" env GOEXE)" ./cmd/slipway
	go_for "$target" list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}' ./cmd/slipway >>"$work/modules"
done
{
	echo 'Slipway contains the software below, unchanged. "go mod download PATH@VERSION" fetches the source of a Go module.'
	licences "$(go env GOVERSION)" "$(go env GOROOT)"
	sort -u "$work/modules" | while read -r module folder; do licences "$module" "$folder"; done
} >"$work/manual/$notices"

for kind; do
	echo "packing the $kind"
	"$kind"
done
cd "$work/made"
sha256sum slipway* >SHA256SUMS
mv -f -- * "$out"
echo "the packages are in $out"
