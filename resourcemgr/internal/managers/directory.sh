#!/bin/sh
# Prints the places outside home where a manager's directory could be, each with a NUL after it. $1 is the user's name.
# Work folders come before scratch folders, whose old files a site removes.
#
# shellcheck disable=SC3067

user=$1
home=$(cd && pwd -P)
seen=//

offer() {
	case $1 in /*) ;; *) return ;; esac
	[ -w "$1" ] && real=$(cd "$1" 2>/dev/null && pwd -P) || return
	case $real/ in "$home"/*) return ;; esac
	case $seen in *"/$real//"*) return ;; esac
	seen=$seen$real//
	# A project's members may share one such folder.
	if [ -O "$1" ]; then place=${1%/}/slipway-jobs; else place=${1%/}/slipway-jobs.$user; fi
	[ ! -h "$place" ] && { [ ! -e "$place" ] || [ -O "$place" ]; } && printf '%s\0' "$place"
}

# Offers the folders that are named after a word: in variables such as WORK, PSCRATCH, WORKDIR and CINECA_SCRATCH; with
# the word in the place of home, as /work/PROJECT/GROUP/USER is for /home/PROJECT/GROUP/USER; and as /WORD/USER.
offer_all() {
	for name in "$1" $(env | sed -n -E "s/^(([A-Z]{2,}_|MY|P)?$1(_?DIR)?)=.*/\1/p" | grep -v -e LOCAL -e NODE -e TMP); do
		eval "offer \"\${$name-}\""
	done
	case $HOME in */home/*) offer "${HOME%/home/*}/$2/${HOME##*/home/}" ;; esac
	offer "/$2/$user"
	offer "/$2/users/$user"
}

offer_all WORK work
offer_all SCRATCH scratch
exit 0
