#!/bin/sh
# The start of every script here. Paths that reach a utility begin with ./ or /,
# so none is taken for an option.
set -u
export LC_ALL=C TZ=UTC0
unset CDPATH TAR_OPTIONS

# POSIX has no stat, and its three makers differ. BusyBox gives fractions of a
# second only within a date.
case $(stat -c %.9Y / 2>/dev/null) in
*.*) stat_flag=-c stat_format='%f/%s/%d/%i/%.9Y/%n//' ;;
?*) stat_flag=-c stat_format='%f/%s/%d/%i/%Y.%y/%n//' ;;
*) stat_flag=-f stat_format='%Xp/%z/%d/%i/%Fm/%N//' ;;
esac

describe() {
	stat "$stat_flag" "$stat_format" "$@"
}

# Paths are read from the input, each ended by NUL.
describe_input() {
	xargs -0r stat "$@" "$stat_flag" "$stat_format"
}

end_section() {
	printf '\0'
}
