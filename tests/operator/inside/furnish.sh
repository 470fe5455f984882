#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Give the fresh Debian its people: alice, who may use sudo, backs up to vault.
set -eu

# The names are all in files: the guest has no name server.
uname -n >/etc/hostname
sed -i "s/^hosts:.*/hosts: files/" /etc/nsswitch.conf
echo "127.0.0.1 localhost $(uname -n)" >/etc/hosts
echo "$RECEIVER backup.example.org" >>/etc/hosts
echo 'alice ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/alice
echo 'Defaults env_keep += SYSTEMD_BUS_TIMEOUT' >/etc/sudoers.d/patience
for user in alice vault; do
	useradd --create-home --password '*' $user
	mkdir /home/$user/.ssh
done

ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/ssh_host_ed25519_key
ssh-keygen -q -t ed25519 -N '' -f /home/alice/.ssh/id_ed25519
cp /home/alice/.ssh/id_ed25519.pub /home/vault/.ssh/authorized_keys
printf 'User vault\nStrictHostKeyChecking no\nLogLevel ERROR\n' >/home/alice/.ssh/config
mkdir /home/alice/photos /run/sshd
chown -R alice: /home/alice

# Debian's own timers would make a test depend on the time of day.  Podman's units could touch its
# storage before a test has mounted it.
rm -f /etc/systemd/system/timers.target.wants/*.timer /etc/systemd/system/*.wants/podman*
# Only a test that wants it starts firewalld.
rm -f /etc/systemd/system/dbus-org.fedoraproject.FirewallD1.service
