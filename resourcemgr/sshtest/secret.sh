#!/bin/sh
# Run by pam_exec with the user's answer as input. Notes each wrong one.
#
#   secret.sh FOLDER
PATH=/usr/bin:/bin
secret=$1/password
# sshd lists here the methods that have succeeded, and the code comes second.
[ -n "${SSH_AUTH_INFO_0:-}" ] && secret=$1/code
[ -s "$secret" ] && [ "$(tr -d '\000')" = "$(cat "$secret")" ] && exit
echo wrong >>"$1/refused"
exit 1
