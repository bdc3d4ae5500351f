#!/bin/bash
# The virtual machine's first process.
set -eu
export PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
# A kubelet rewrites the settings of the kernel that it runs on.
[[ $$ == 1 && -n ${TREGUA_GUEST:-} ]] || exit 1

mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount -t tmpfs tmpfs /run
mountpoint -q /dev || mount -t devtmpfs devtmpfs /dev
mkdir -p /dev/pts /volumes/{1..5}
mount -t devpts devpts /dev/pts
mount --make-rshared /
modprobe --all virtio_pci virtio_net overlay veth

hostname guest
# containerd looks this name up to forward a port.
echo '127.0.0.1 localhost' >/etc/hosts
echo 0123456789abcdef0123456789abcdef >/etc/machine-id
echo 1 >/proc/sys/net/ipv4/ip_forward
ip link set lo up
ip address add 10.200.0.2/24 dev eth0
ip link set eth0 up
ip route add default via 10.200.0.1

# Under emulation, collecting garbage costs more than the memory is worth.
export GOGC=400 GODEBUG=asyncpreemptoff=1
# Otherwise each thread of these two outweighs all the pods together.
renice --priority 7 $$
containerd --config /etc/containerd.toml --log-level warn &
until [[ -S /run/containerd/containerd.sock ]]; do sleep 1; done
kubelet --config /etc/kubelet.yaml --kubeconfig /etc/kubeconfig --node-ip 10.200.0.2 \
  --housekeeping-interval 5m &
wait
