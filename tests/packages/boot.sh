#!/bin/sh
# Starts systemd once the test has seen that this container has a cgroup of its own. That cgroup is
# all that systemd can write to: /sys and /proc/sys stay read-only.
set -eu
until [ -e /may-boot ]; do sleep 0.2; done
umount --recursive /sys/fs/cgroup
mount -t cgroup2 cgroup2 /sys/fs/cgroup
# As on a real machine, where systemd does this itself. A unit's credentials need it.
mount --make-rshared /
exec /lib/systemd/systemd
