#!/busybox sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2154  # the job's settings are sourced
#
# Process 1 of a guest.  It lays memory over the host's root, moves there, runs
# the job and powers off.  If a step fails, it exits and the kernel panics, so
# the host sees the complaint in the kernel log.
set -e

own=/run/guest
job=$own/job

# share TAG HOST_PATH MOUNT_POINT [9P_OPTIONS]
share() {
	if [ -n "$hostfs_job" ]; then
		mount -t hostfs -o "$2" none "$3"
	else
		mount -t 9p -o "trans=virtio,version=9p2000.L,msize=512000$4" "$1" "$3"
	fi
}

enter_host_root() {
	for module in /modules/*.ko; do
		[ ! -e "$module" ] || insmod "$module"
	done
	share host / /host ,ro,cache=loose
	mount -t tmpfs -o size=90% memory /memory
	mkdir /memory/upper /memory/work
	mount -t overlay -o lowerdir=/host,upperdir=/memory/upper,workdir=/memory/work root /new
	cd /new
	mount -t proc proc proc
	mount -t sysfs sysfs sys
	mount -t tracefs tracefs sys/kernel/tracing
	mount -t cgroup2 cgroup2 sys/fs/cgroup
	mount -t devtmpfs dev dev
	mount -t tmpfs -o mode=755 run run
	mkdir -p dev/pts dev/shm run/lock ".$job"
	mount -t devpts devpts dev/pts
	mount -t tmpfs shm dev/shm
	share job "$hostfs_job" ".$job"
	cp /busybox /init ".$own"
	mount --move . /
	exec chroot . $own/busybox sh $own/init job
}

furnish() {
	ln -s /proc/self/fd /dev/fd
	ln -s fd/0 /dev/stdin
	ln -s fd/1 /dev/stdout
	ln -s fd/2 /dev/stderr
	hostname guest
	ip link set lo up
	# The host's own settings for modules are not the guest's.
	[ ! -d /etc/modprobe.d ] || mount -t tmpfs empty /etc/modprobe.d
	mkdir -p /lib/modules
	mount -t tmpfs -o mode=755 modules /lib/modules
	mkdir "/lib/modules/$release"
	mount --bind "$tree" "/lib/modules/$release"
	[ -z "$out" ] || share out "$hostfs_job/out" "$out"
	dmesg -n 7
	# shellcheck disable=SC2086  # a list of names
	[ -z "$load" ] || /sbin/modprobe -a $load
	cd "$cwd"
	# Again, since how many numbers the boot has drawn depends on the host's files.
	[ -z "$seed" ] || echo "$seed" >/sys/module/random/parameters/seed
}

run_on_terminal() {
	# shellcheck disable=SC2094  # a terminal, not a file
	setsid -c /usr/bin/env -i "$@" <>"$terminal" >&0 2>&0 || status=$?
}

# Through pipes, since opening /dev/stdout would truncate a file.
run_captured() {
	mkfifo -m 666 $own/stdout $own/stderr
	cat $own/stdout >>$job/stdout &
	stdout_reader=$!
	cat $own/stderr >>$job/stderr &
	stderr_reader=$!
	setsid /usr/bin/env -i "$@" </dev/null >$own/stdout 2>$own/stderr || status=$?
	# What the job left running in the guest would hold the pipes open.
	kill -STOP -1 2>/dev/null || true
	for process in /proc/[0-9]*; do
		case ${process#/proc/} in
		1 | "$stdout_reader" | "$stderr_reader") ;;
		*) kill -KILL "${process#/proc/}" 2>/dev/null || true ;;
		esac
	done
	kill -CONT -1 2>/dev/null || true
	wait $stdout_reader $stderr_reader
}

if [ "$1" != job ]; then
	/busybox mount -t proc proc /proc
	enter_host_root
fi

# shellcheck source=/dev/null
. $job/settings
furnish
status=0
if [ -n "$terminal" ]; then
	run_on_terminal "$@"
else
	run_captured "$@"
fi
dmesg >$job/dmesg
sync
echo $status >$job/status
poweroff -f
