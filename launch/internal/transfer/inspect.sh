#!/bin/sh
# Answers queries about files in the destination. The input holds calls of
# describe, end_section and the functions here, with quoted arguments. What
# cannot be read, or summed for want of a tool, is left out and counts as different.
cd "$1" || exit

sum_files() {
	if command -v sha256sum >/dev/null; then
		sha256sum "$@"
	else
		shasum -a 256 "$@"
	fi
}

sum_links() {
	for link; do
		sum=$(readlink "$link" | sum_files -) && printf '%s  %s\n' "${sum%% *}" "$link"
	done
}

resolve() (
	cd "$1" && pwd -P
)

# Prints the manifests beside $1 that hold one of the lines of $2.
other_manifests() {
	find "${1%/*}/" -type f ! -name "${1##*/}*" -exec grep -lF -e "$2" {} + |
		while IFS= read -r manifest; do cat "$manifest"; done
}

eval "$(cat)" 2>/dev/null
end_section
