#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# demo.sh [CONTROLLER START SECONDS]...
#
# Runs in the sender: an iperf3 transfer for each three arguments.  Every line
# that iperf3 prints is passed on, after the controller and the time.  The
# controller "download" is CUBIC, with flowerctl at the receiver.
#
# A START above 0 counts from when the transfer before began to send, since
# loading a program from the host can take many seconds of QEMU's virtual time.
set -euo pipefail
exec 2>&1

begin_us=${EPOCHREALTIME/./}

# Each transfer writes a line to this pipe as it begins to send.
mkfifo /run/begun
exec {begun}<>/run/begun

stamp() {
	local line

	while IFS= read -r line; do
		echo "$1 $((${EPOCHREALTIME/./} - begin_us)) $line"
		[[ $line != *" connected to "* ]] || echo >&"$begun"
	done
}

transfer() {
	local controller=$1 start=$2 seconds=$3 port=$4 sender=$1 prefix=()

	if [ "$controller" = download ]; then
		sender=cubic
		prefix=(flowerctl run --only receive --)
	fi
	nsenter --net=/run/netns/receiver "${prefix[@]}" \
		iperf3 --server --one-off --port "$port" --format k --forceflush |
		stamp "$controller" &
	until [ -n "$(ss --net receiver --no-header --listening --tcp "sport = $port")" ]; do
		sleep 0.1
	done
	[ "$start" -eq 0 ] || read -r -u "$begun"
	sleep "$start"
	# A namespace's default must be one that is open to all, which the first one's default is.
	nsenter --target 1 --net sysctl --quiet net.ipv4.tcp_congestion_control="$sender"
	# Sockets keep the controller that was the default when they were made.
	sysctl --quiet net.ipv4.tcp_congestion_control="$sender"
	iperf3 --client "$RECEIVER" --port "$port" --time "$seconds" --verbose --interval 0 |
		grep snd_tcp_congestion | stamp "$controller"
	wait
}

port=5201
transfers=()
while [ $# -gt 0 ]; do
	transfer "$1" "$2" "$3" $port &
	port=$((port + 1))
	transfers+=($!)
	shift 3
done
for pid in "${transfers[@]}"; do
	wait "$pid"
done
