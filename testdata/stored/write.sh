#!/bin/sh
# Has a Slipway write a new fixture: testdata/stored/write.sh BINARY NEW-FOLDER
# It runs in namespaces, as /home/user on the host "workstation", and needs gcc, make and gprof.
set -eu
if [ "${1-}" != --inside ]; then
	binary=$(realpath "$1")
	mkdir "$2"
	exec unshare --map-root-user --mount --uts --pid --fork --mount-proc \
		env -i PATH=/usr/bin:/bin HOME=/home/user USER=user LOGNAME=user sh -s -- --inside <"$0" 3<"$binary" 4<"$2"
fi
hostname workstation
mount -t tmpfs none /home
mkdir -p /home/bin ~/work ~/config/slipway/definitions
cat <&3 >/home/bin/slipway
chmod +x /home/bin/slipway
export PATH="/home/bin:$PATH" XDG_CONFIG_HOME=~/config XDG_STATE_HOME=~/state
cd ~/work

call() { slipway call "$@" </dev/null; }
job() { call "job/$1" "{\"id\": \"$2\", \"launch\": $3}" >/dev/null || :; }
shell() { job "$1" "$2" "{\"program\": \"sh\", \"args\": [\"-c\", \"$3\"]${4:+, $4}}"; }
printed() { until call job/output "{\"id\": \"$1\"}" | grep -q ready; do sleep 0.1; done; }

cat >~/config/slipway/definitions/site.toml <<'END'
extends = "local"
title = "A site's own"
remove = ["commands.suspend"]

[attributes.level]
type = "integer"
default = 2
max = 3

[env]
LEVEL = "{{.attributes.level}}"
END
{
	call manager/add '{"name": "Site", "definition": "site", "directory": "~/scratch", "shell": "sh", "setup": "export PLACE=site",
		"launcher": "none", "attributes": {"level": 3}, "pollInterval": "1s", "commandTimeout": "2m"}'
	call manager/add '{"name": "cluster", "definition": "slurm", "host": "jump.invalid,user@login.invalid:2222", "sshConfig": "~/ssh_config",
		"launcher": "srun", "attributes": {"exclude": "n[1-2]"}}'
	call launch/save '{"name": "greet", "launch": {"manager": "Site", "program": "sh", "args": ["-c", "printenv PLACE LEVEL WORD"], "env": {"WORD": "café"}}}'
	call launch/save '{"name": "all keys", "launch": {"manager": "cluster", "name": "solve", "program": "./solver", "args": ["a b"], "cwd": "~/run",
		"modules": ["gcc/12"], "setup": "ulimit -s unlimited\numask 077", "stdin": "in", "stdout": "out", "stderr": "err", "mergeOutput": true,
		"resources": {"ranks": 8, "nodes": 2, "ranksPerNode": 4, "threads": 2, "gpus": 1, "memory": "4GB", "walltime": "2h", "queue": "q", "account": "a", "exclusive": true},
		"attributes": {"directives": ["--qos=low"]}, "launcher": "srun", "array": "1-9:2%2", "after": [{"id": "completed", "on": "any"}], "hold": true,
		"labelOutput": true, "sync": {"from": "src", "exclude": ["*.o"]}, "sourceMap": {"/opt/lib": "lib"}, "build": {"command": "make all", "flags": ["-O2"]},
		"profile": {"tool": "gprof"}}}'
	call launch/save '{"name": "debug", "launch": {"program": "./solver", "interactive": true, "debug": {"tool": "gdb", "ranks": "0"}}}'
	call launch/save '{"name": "batch", "launch": {"manager": "cluster", "script": "job.sh"}}'
} >/dev/null

shell run completed 'printenv PLACE LEVEL; echo café >&2' '"manager": "Site", "name": "first run"'
shell run Failed 'echo to a file; exit 3' '"stdout": "named.log"'
shell run killed 'kill -KILL $$'
shell run timeout 'sleep 600' '"resources": {"walltime": "1s"}'
shell run setup true '"setup": "false"'
shell run dependency true '"after": [{"id": "Failed"}]'
job run array '{"scriptText": "#!/bin/sh\nprintenv SLIPWAY_TASK | grep 1\n", "array": "1-2"}'
echo 'int main(void) { return missing; }' >broken.c
job run build '{"program": "./broken", "build": {"command": "gcc -o broken broken.c"}}'
printf '%s\n' 'volatile long n;' 'void spin(void) { while (++n < 200000000); }' 'int main(void) { spin(); }' >spin.c
printf 'spin: spin.c\n\tgcc -o spin spin.c\n' >Makefile
job run profiled '{"program": "./spin", "build": {}, "profile": {"tool": "gprof"}}'
shell submit cancelled 'echo ready; sleep 600'
printed cancelled
slipway cancel cancelled >/dev/null
slipway wait cancelled >/dev/null 2>&1 || :
shell submit lost 'echo ready; sleep 600'
printed lost
# As in a power cut, the job has no last word.
pkill -KILL -s "$(call job/get '{"id": "lost"}' | sed -n 's/.*"nativeId": "\([0-9]*\)".*/\1/p')"
slipway wait lost >/dev/null 2>&1 || :

job submit nodes '{"allocation": {"idle": "1h"}, "resources": {"ranks": 2, "walltime": "2h"}}'
shell run within 'echo inside' '"within": "nodes", "resources": {"ranks": 1}'
shell submit cutOff 'echo ready; sleep 600' '"within": "nodes", "resources": {"ranks": 1}'
printed cutOff
slipway cancel nodes >/dev/null
slipway wait cutOff >/dev/null 2>&1 || :
slipway wait nodes >/dev/null 2>&1 || :

echo 'volatile int n = 0x7fffffff; int main(void) { n++; }' >overflow.c
job run checked '{"program": "./overflow", "build": {"command": "gcc -o overflow overflow.c"}, "profile": {"tool": "ubsan"}}'
slipway rerun array --failed --id again >/dev/null
slipway wait again >/dev/null 2>&1 || :
slipway jobs profiled >/dev/null

# It stays live, so the end of its task is only in an amendment.
shell submit large true '"array": "1-101", "hold": true'
slipway cancel large --task 7 >/dev/null
call job/wait '{"id": "large", "task": 7}' >/dev/null

# Each answer is a line with a method, a line with its params, and the result.
answer() { printf '"%s"\n%s\n' "$1" "$2" && call "$1" "$2"; }
{
	answer manager/list '{}'
	answer launch/list '{}'
	for id in completed Failed killed timeout setup dependency array build profiled cancelled lost nodes within cutOff checked again; do
		answer job/get "{\"id\": \"$id\"}"
	done
	answer job/tasks '{"id": "array"}'
	answer job/tasks '{"id": "large", "state": "cancelled"}'
	answer job/output '{"id": "array", "task": 1}'
	answer job/output '{"id": "completed"}'
	answer job/output '{"id": "completed", "stream": "stderr"}'
	answer job/output '{"id": "Failed"}'
	answer job/output '{"id": "build", "stream": "build"}'
	answer profile/report '{"id": "profiled"}'
} >~/answers.json

shell submit live 'echo ready; until [ -e go ]; do sleep 0.1; done; echo over; exit 7'
call job/wait '{"id": "live", "until": "running"}' >/dev/null
touch go
until ls ~/state/slipway/inbox/*/live.* >/dev/null 2>&1 && grep -q @end ~/state/slipway/jobs/live.*/journal; do sleep 0.1; done

rm -r Debug__gprof Debug__ubsan Makefile broken.c overflow.c spin.c go ~/state/slipway/jobs/profiled.*/profile/raw
find ~/state -type p -delete
echo disable=all >~/.shellcheckrc
cp -R ~/. /dev/fd/4/
