#!/bin/sh
# Builds the plug-in as FOLDER/slipway.eclipse.
# It compiles against the Eclipse that SLIPWAY_ECLIPSE names, or else the one that .ci/eclipse has assembled.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
eclipse=${SLIPWAY_ECLIPSE:-${SLIPWAY_CI_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/slipway-ci}/eclipse}

fail() {
	printf '%s: %s\n' "$0" "$*" >&2
	exit 2
}

usage='usage: editors/eclipse/build.sh [-v VERSION] FOLDER'
version=0.0.0
while getopts v: option; do
	case $option in
	v) version=$OPTARG ;;
	*) fail "$usage" ;;
	esac
done
shift $((OPTIND - 1))
[ $# -eq 1 ] || fail "$usage"
[ -d "$eclipse/lib" ] || fail "$eclipse holds no Eclipse; run .ci/eclipse, which assembles one"
mkdir -p -- "$1"
plugin=$(cd -- "$1" && pwd)/slipway.eclipse

rm -rf "$plugin"
mkdir "$plugin"
cd "$here"
find . -mindepth 1 -maxdepth 1 \( -name META-INF -o -name plugin.xml -o -name icons \) -exec cp -R {} "$plugin" \;
echo "Bundle-Version: $version" >>"$plugin/META-INF/MANIFEST.MF"
# The libraries stay private to the plug-in, so they cannot clash with the versions that an Eclipse has.
cp -R "$eclipse/lib" "$plugin"
# Debian's jars name other jars in their manifests, which need not be installed: hence -path.
find src -name '*.java' -exec javac -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC --release 17 -encoding UTF-8 -g -proc:none \
	-Xlint:all,-path -Werror -cp "$plugin/lib/*:$eclipse/plugins/*" -d "$plugin" {} +
