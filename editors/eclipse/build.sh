#!/bin/sh
# Builds the plug-in as FOLDER/slipway.eclipse. With -b it also makes the update site FOLDER/site, whose plug-in holds
# the programs in BINARIES, which are named as in slipway-linux-amd64. -n names the notices of those programs.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
eclipse=${SLIPWAY_CI_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/slipway-ci}/eclipse

fail() {
	printf '%s: %s\n' "$0" "$*" >&2
	exit 2
}

usage='usage: editors/eclipse/build.sh [-v VERSION] [-b BINARIES] [-n NOTICES] FOLDER'
version=0.0.0 binaries='' notices=/dev/null
while getopts v:b:n: option; do
	case $option in
	v) version=$OPTARG ;;
	b) binaries=$OPTARG ;;
	n) notices=$OPTARG ;;
	*) fail "$usage" ;;
	esac
done
shift $((OPTIND - 1))
[ $# -eq 1 ] || fail "$usage"
[ -d "$eclipse" ] || fail "there is no Eclipse to build against in $eclipse; .ci/eclipse assembles one"
mkdir -p -- "$1"
out=$(cd -- "$1" && pwd)
plugin=$out/slipway.eclipse
# These tools end before Java's optimizing compiler would pay.
quick=-XX:TieredStopAtLevel=1

rm -rf "$plugin"
mkdir -p "$plugin/lib"
find "$here" -mindepth 1 -maxdepth 1 \( -name META-INF -o -name plugin.xml -o -name icons \) -exec cp -R {} "$plugin" \;
echo "Bundle-Version: $version" >>"$plugin/META-INF/MANIFEST.MF"
# The libraries stay private to the plug-in, so they cannot clash with the versions that an Eclipse has.
cp "$eclipse"/lib/*.jar "$plugin/lib"
cat "$notices" "$eclipse/lib/NOTICES.txt" >"$plugin/THIRD-PARTY-NOTICES.txt"
# Debian's jars name other jars in their manifests, which need not be installed: hence -path.
find "$here/src" -name '*.java' -exec javac "-J$quick" --release 17 -encoding UTF-8 -g -proc:none \
	-Xlint:all,-path -Werror -cp "$plugin/lib/*:$eclipse/plugins/*" -d "$plugin" {} +
[ -n "$binaries" ] || exit 0

cp -RL "$binaries" "$plugin/bin"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
mkdir "$work/features" "$work/plugins"
for file in feature.xml site.xml; do sed "s/@VERSION@/$version/g" "$here/site/$file" >"$work/$file"; done
jar --create --file "$work/features/slipway_$version.jar" --no-manifest -C "$work" feature.xml
jar --create --file "$work/plugins/slipway.eclipse_$version.jar" --manifest "$plugin/META-INF/MANIFEST.MF" -C "$plugin" .
# Eclipse writes to its configuration, so it gets one of its own.
mkdir "$work/eclipse"
cp -R "$eclipse/configuration" "$eclipse/plugins" "$work/eclipse"
rm -rf "$out/site"
java "$quick" -jar "$work"/eclipse/plugins/org.eclipse.equinox.launcher_*.jar -nosplash -consoleLog -data @none \
	-application org.eclipse.equinox.p2.updatesite.UpdateSitePublisher -source "$work" -publishArtifacts \
	-metadataRepository "file:$work/site" -metadataRepositoryName Slipway -artifactRepository "file:$work/site" \
	-artifactRepositoryName Slipway -categoryQualifier category
mv "$work/site" "$out"
