#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Usage, as root in new mount, network and PID namespaces:
#	chroot.sh ROOT LAYER INPUTS CCACHE RELEASE SCRIPT
# Run SCRIPT in ROOT, with INPUTS at /mnt, as if the kernel were RELEASE.  What
# it changes goes to LAYER/files, and the compiler's cache is the folder CCACHE.
# DKMS compiles here because it would take minutes in an emulated guest.
set -eu

root=$1 layer=$2 inputs=$3 ccache=$4 release=$5 script=$6

mkdir -p "$layer/files" "$layer/work" "$layer/merged"
cd "$layer"
mount -t overlay -o "lowerdir=$root,upperdir=files,workdir=work" layer merged
cd merged
mount --bind -o ro "$inputs" mnt
mount -t proc -o ro proc proc
mount -t tmpfs tmp tmp
mount -t tmpfs dev dev
for device in null zero urandom; do
	touch dev/$device
	mount --bind /dev/$device dev/$device
done
ln -s /proc/self/fd dev/fd

mkdir tmp/bin tmp/ccache
mount --bind "$ccache" tmp/ccache
cat >tmp/bin/uname <<END
#!/bin/sh
if [ "\$1" = -r ]; then echo $release; else /bin/uname "\$@"; fi
END
printf '#!/bin/sh\nexec "$@"\n' >tmp/bin/sudo
# DKMS builds each version in a folder of its own, and ccache would take the
# same sources there for new ones.  So the compiler sees them all by one name.
cat >tmp/bin/gcc-12 <<'END'
#!/bin/bash
compiler=(ccache "/usr/bin/${0##*/}")
[[ $* =~ /var/lib/dkms/flower/[^/]+/build ]] || exec "${compiler[@]}" "$@"
folder=${BASH_REMATCH[0]}
[ /tmp/build -ef "$folder" ] || ln -sfn "$folder" /tmp/build
exec "${compiler[@]}" "${@//"$folder"//tmp/build}"
END
cp tmp/bin/gcc-12 tmp/bin/x86_64-linux-gnu-gcc-12
chmod +x tmp/bin/*
path=/tmp/bin:/usr/lib/ccache:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
echo "DPkg::Path \"$path\";" >tmp/apt.conf

# Whatever the scripts under test try, they cannot reach this kernel.
status=0
setpriv --bounding-set=-sys_module,-sys_admin,-net_admin,-bpf,-sys_boot \
	chroot . env -i PATH=$path HOME=/root APT_CONFIG=/tmp/apt.conf CCACHE_DIR=/tmp/ccache \
	sh -ec "$script" || status=$?

# The guest reads the layer as whoever runs the tests.
chmod -R a+rX ../files
exit $status
