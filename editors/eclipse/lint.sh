#!/bin/sh
# Lints the plug-in and its scenarios: with Eclipse's own compiler, which finds what is unused or null, and Checkstyle.
# javac's warnings are errors wherever these are compiled.
set -eu
cd "$(dirname "$0")"
tools=${SLIPWAY_CI_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/slipway-ci}

java -XX:TieredStopAtLevel=1 -jar "$tools"/jdtls/libexec/jdtls/plugins/org.eclipse.jdt.core.compiler.batch_*.jar \
	-17 -encoding UTF-8 -proc:none -d none -failOnWarning -warn:+allDeadCode,allOver-ann,null,unlikelyEqualsArgumentType \
	-warn:-resource -cp "$(printf '%s:' "$tools"/eclipse/lib/*.jar "$tools"/eclipse/plugins/*.jar)" .
# Protocol.java is generated.
checkstyle -c checkstyle.xml --exclude src/slipway/eclipse/Protocol.java .
