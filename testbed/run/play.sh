#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2154  # the settings are sourced
#
# play.sh FOLDER [COMMAND...]
#
# Build the dumbbell from the files that stage.py left in FOLDER, play the
# traffic on it, and leave the logs there.  Every backend runs this.  It starts
# few programs, since each takes as long as seconds of traffic in a guest.
set -eu

stage=$1
shift

fail() {
	echo "$*" >&2
	exit 1
}

# write_all FILE: each of its lines is a path and a value.
write_all() {
	while read -r path value; do
		[ -e "$path" ] || fail "this kernel has no $path"
		printf '%s\n' "$value" 2>/dev/null >"$path" ||
			fail "the kernel refused the value $value for $path"
	done <"$1"
}

configure_node() {
	# The default controller is inherited from the host, and IPv6 would chatter.
	default=/proc/sys/net/ipv4/tcp_congestion_control
	echo cubic 2>/dev/null >$default || echo reno >$default
	ipv6=/proc/sys/net/ipv6/conf/all/disable_ipv6
	[ ! -e $ipv6 ] || echo $((!for_tools)) >$ipv6
	write_all "$stage/$1.sysctl"
	ip -batch "$stage/$1.ip"
	cd "$stage" # where sch_replay finds its schedule
	[ ! -s "$1.tc" ] || tc -batch "$1.tc"
}

configure_kernel() {
	for module in $modules; do
		[ -d "/sys/module/$module" ] || modprobe "$module"
	done
	# Autoloading would come too late for the tracepoint.
	for controller in $controllers; do
		read -r available </proc/sys/net/ipv4/tcp_available_congestion_control
		case "$controller: $available " in
		flower_bpf:*)
			mkdir -p /run/modprobe.d
			echo 'install tcp_flower /bin/false' >/run/modprobe.d/flower.conf
			"$loader" load >/dev/null
			;;
		*" $controller "*) ;;
		*) modprobe "tcp_$controller" ;;
		esac
	done
	write_all "$stage/kernel.settings"
	for path in /sys/module/*/parameters/*; do
		module=${path#/sys/module/}
		case " $modules $controller_modules " in
		*" ${module%%/*} "*) read -r value <"$path" && echo "$path $value" ;;
		esac
	done >"$stage/parameters"
	read -r release </proc/sys/kernel/osrelease
	echo "$release" >"$stage/release"
}

# The traffic program opens a flow's sink in the cgroup of its receiver.
attach_receivers() {
	if [ -n "${receiver_flower-}" ]; then
		mkdir /sys/fs/cgroup/flower.scope
		(
			echo 0 >/sys/fs/cgroup/flower.scope/cgroup.procs
			exec "$receiver_flower" attach --only receive flower.scope
		)
	fi
	if [ -n "${receiver_ledbatpp-}" ]; then
		mkdir /sys/fs/cgroup/ledbatpp.scope
		mount -t bpf bpf /sys/fs/bpf
		bpftool prog loadall "$receiver_ledbatpp" /sys/fs/bpf/ledbatpp
		for hook in sock_ops:ledbatpp_sockops ingress:flower_ingress egress:flower_egress; do
			bpftool cgroup attach /sys/fs/cgroup/ledbatpp.scope "${hook%:*}" \
				pinned "/sys/fs/bpf/ledbatpp/${hook#*:}"
		done
	fi
}

# It prints a line once it runs.
start_gateway() {
	[ -e "$stage/gateway.start" ] || return 0
	mkfifo /run/gateway
	nsenter --net=/run/netns/gateway sh "$stage/gateway.start" "$loader" >/run/gateway &
	read -r _ </run/gateway || fail "the gateway did not start"
}

start_trace() {
	[ "$trace_kb" -gt 0 ] && [ -d /sys/kernel/tracing/events/flower ] || return 0
	mkdir "$trace"
	echo mono >"$trace/trace_clock"
	echo "$trace_kb" >"$trace/buffer_size_kb"
	echo 1 >"$trace/events/flower/enable"
}

# shellcheck source=/dev/null
. "$stage/settings"
if [ "${1-}" = --node ]; then
	configure_node "$2"
	exit
fi

configure_kernel
attach_receivers
ip -batch "$stage/create.ip"
for node in $nodes; do
	nsenter --net="/run/netns/$node" sh "$0" "$stage" --node "$node"
done
for node in $nodes; do
	[ ! -e "$stage/$node.setup" ] || ip netns exec "$node" sh -e "$stage/$node.setup" ||
		fail "the setup command of $node failed"
done
start_gateway
start_trace
status=0
"$traffic" "$stage/plan" "$stage/log" "$@" || status=$?
[ ! -d "$trace" ] || cat "$trace/trace" >"$stage/trace"
exit $status
