#!/bin/sh
# Writes the cluster's own /etc/passwd and /etc/ssh into the current folder. The accounts
# root and nobody get a home there, and a key with which they may log in to every node.
set -eu
umask 022
mkdir -p etc/ssh home
# Both sshd and Grid Engine start a command through the user's shell, which nobody lacks.
awk -F: -v OFS=: -v homes="$PWD/home" '
	$1 == "root" || $1 == "nobody" { $2 = "*"; $6 = homes "/" $1 }
	$1 == "nobody" { $7 = "/bin/sh" }
	{ print }' /etc/passwd >etc/passwd

new_key() { ssh-keygen -q -t ed25519 -N '' -C '' -f "$1"; }
for account in root nobody; do
	mkdir -p home/$account/.ssh
	new_key home/$account/.ssh/id_ed25519
	cp home/$account/.ssh/id_ed25519.pub home/$account/.ssh/authorized_keys
	chown -R $account: home/$account
done
new_key etc/ssh/host_key
echo "* $(cat etc/ssh/host_key.pub)" >etc/ssh/ssh_known_hosts

# The default key exchange takes a tenth of a second.
cat >etc/ssh/ssh_config <<END
Host n1 n2 localhost 192.0.2.*
	IdentityFile $PWD/home/%u/.ssh/id_ed25519
	IdentityAgent none
	BatchMode yes
	KexAlgorithms curve25519-sha256
END
cat >etc/ssh/sshd_config <<END
HostKey /etc/ssh/host_key
AuthenticationMethods publickey
StrictModes no
MaxStartups 100
END
