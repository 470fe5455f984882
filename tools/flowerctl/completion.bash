# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Bash completion for flowerctl(8), which says what may come next: a word, or a kind of word.

_flowerctl()
{
	# shellcheck disable=SC2034  # _init_completion sets them all
	local cur prev words cword kind rest
	_init_completion || return

	while read -r kind rest; do
		case $kind in
		word) COMPREPLY+=("$(printf %q "$rest")") ;;
		command) _command_offset "$rest" ;;
		users) mapfile -t COMPREPLY < <(compgen -u -- "$cur") ;;
		hosts) _known_hosts_real -- "$cur" ;;
		interfaces) _available_interfaces ;;
		files) _filedir ;;
		pids) _pids ;;
		esac
	done < <("${words[0]}" complete -- "${words[@]:1:cword}" 2>/dev/null)
} && complete -F _flowerctl flowerctl
