# The virtual machine's root, and the image that holds a pod's namespaces.
ARG DEBIAN_IMAGE

FROM ${DEBIAN_IMAGE} AS pause
ENTRYPOINT ["sleep", "infinity"]

FROM ${DEBIAN_IMAGE} AS guest
# The kernel is unpacked, not installed: on an NVMe disk it needs no initramfs.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        containerd crun containernetworking-plugins iproute2 kmod \
    && kernel=$(apt-cache depends linux-image-cloud-amd64 | awk '$1 == "Depends:" { print $2 }') \
    && cd /tmp && apt-get download "$kernel" && dpkg-deb -x ./*.deb kernel \
    && mv kernel/lib/modules /lib/ && mv kernel/boot/vmlinuz-* /boot/vmlinuz \
    && depmod "${kernel#linux-image-}" && rm -rf /tmp/*
COPY init.sh import.sh /
COPY containerd.toml kubelet.yaml /etc/
COPY network.conflist /etc/cni/net.d/
