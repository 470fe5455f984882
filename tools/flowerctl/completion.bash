# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Bash completion for flowerctl(8).

_flowerctl_offer()
{
	mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur")
}

_flowerctl()
{
	# shellcheck disable=SC2034  # _init_completion sets them all
	local cur prev words cword command i
	_init_completion || return

	for ((i = 1; i < cword; i++)); do
		case ${words[i]} in
		--only | --cc | --max-rate | --interval | --rate | --rtt | --peer | --time | --target | --user)
			((i++))
			continue
			;;
		--)
			[[ $command == run ]] && _command_offset $((i + 1))
			return
			;;
		-*) continue ;;
		esac
		if [[ $command == run ]]; then
			_command_offset $i
			return
		fi
		command=${command:-${words[i]}}
	done

	case $prev in
	--cc)
		_flowerctl_offer "$(</proc/sys/net/ipv4/tcp_available_congestion_control)"
		return
		;;
	--user)
		mapfile -t COMPREPLY < <(compgen -u -- "$cur")
		return
		;;
	--only)
		_flowerctl_offer "send receive"
		return
		;;
	--max-rate | --interval | --rate | --rtt | --peer | --time | --target) return ;;
	esac

	case $command:$cur in
	:*) _flowerctl_offer "run attach adopt status doctor test load unload --help --version" ;;
	run:-*) _flowerctl_offer "--only --cc --no-mark --max-rate --summary --user --debug --help" ;;
	attach:*) _flowerctl_offer "--only --cc --no-mark --max-rate --debug --help" ;;
	adopt:-*) _flowerctl_offer "--cc --no-mark --debug --help" ;;
	adopt:*) _pids ;;
	run:*) _command_offset "$cword" ;;
	status:*) _flowerctl_offer "--watch --interval --json --prometheus --help" ;;
	doctor:*) _flowerctl_offer "--rate --rtt --peer --json --debug --help" ;;
	load:*) _flowerctl_offer "--target --debug --help" ;;
	unload:*) _flowerctl_offer "--help" ;;
	test:-*) _flowerctl_offer "--only --no-mark --rate --rtt --time --debug --help" ;;
	test:*) _known_hosts_real -- "$cur" ;;
	esac
} && complete -F _flowerctl flowerctl
