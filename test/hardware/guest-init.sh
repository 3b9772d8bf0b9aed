#!/bin/busybox sh
# Boots into the host's files, read-only under a scratch layer, with one shared folder at /mnt. It has no network.
set -e
/bin/busybox --install /bin
mkdir -p /proc /host /scratch /new
mount -t proc proc /proc
for module in /modules/*.ko; do insmod "$module"; done
mount -t 9p -o trans=virtio,msize=512000,cache=loose,ro host /host
mount -t tmpfs tmpfs /scratch && mkdir /scratch/upper /scratch/work
mount -t overlay -o lowerdir=/host,upperdir=/scratch/upper,workdir=/scratch/work overlay /new
mount -t 9p -o trans=virtio shared /new/mnt
mount -t proc proc /new/proc && mount -t sysfs sysfs /new/sys && mount -t devtmpfs dev /new/dev
mount -t tmpfs -o mode=755 tmpfs /new/run
ip link set lo up
exec switch_root /new /bin/bash /mnt/start.sh
