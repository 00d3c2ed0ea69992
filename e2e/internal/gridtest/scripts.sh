#!/bin/sh
# Adds to site.sh what the cases in testdata/scripts/gridengine ask for.
#
#   scripts.sh HOME     that of the account nobody
set -eu
umask 022
cd "$SGE_ROOT"
home=$1

qconf -mattr queue slots 32 all.q
qconf -au nobody deadlineusers
qconf -au nobody arusers
printf '%s\n' 'name waves' 'oticket 0' 'fshare 0' 'acl NONE' 'xacl NONE' >settings
qconf -Aprj settings
printf '%s\n' 'ckpt_name often' 'interface userdefined' 'ckpt_command none' 'migr_command none' \
	'restart_command none' 'clean_command none' 'ckpt_dir /tmp' 'signal none' 'when x' >settings
qconf -Ackpt settings
qconf -mattr queue ckpt_list often all.q
qrsub -u nobody -q all.q -d 24:0:0

# Each of these queues starts a script in another way. A job gets there only if it asks to.
add_queue() {
	qconf -sq all.q | sed -e "s/^qname .*/qname $1/" -e "s|^$2 .*|$2 $3|" >settings
	qconf -Aq settings
}
add_queue csh.q shell /bin/csh
add_queue unix.q shell_start_mode unix_behavior
add_queue stdin.q shell_start_mode script_from_stdin
add_queue starter.q starter_method "$SGE_ROOT/starter"
echo '-q all.q' >default/common/sge_request
cat >starter <<'END'
#!/bin/bash
export STARTED_BY='the starter'
exec -l "$SGE_STARTER_SHELL_PATH" "$@"
END
chmod 755 starter

cat >"$home/.profile" <<'END'
export PROFILE_READ="${PROFILE_READ-}x" PATH="$PATH:." GIVEN=profile
from_profile() { echo 'a function of the profile'; }
END
cat >"$home/.login" <<'END'
if (! $?PROFILE_READ) setenv PROFILE_READ ''
setenv PROFILE_READ "${PROFILE_READ}x"
END
