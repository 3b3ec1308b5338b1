# shellcheck shell=bash
# bash completion for gcwhy. It does not need the bash-completion package.

_gcwhy_jvms() {
	command grep -ls '/libjvm\.so' /proc/[0-9]*/maps | cut -d / -f 3
}

_gcwhy_options() {
	local output='--format --output --flame' live='--pid --duration --log'
	case $1 in
	report) echo "--gc --threads $output" ;;
	diff) echo "--pid $output" ;;
	top) echo "$live --dir" ;;
	watch) echo "$live --dir --over --listen --max-size --window --json" ;;
	doctor) echo --pid ;;
	*) echo "$live --save --stacks $output" ;;
	esac
}

# Where it offers nothing, bash completes file names.
_gcwhy() {
	local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices=
	COMPREPLY=()
	# What follows -- is the traced command's own.
	[[ " ${COMP_WORDS[*]:0:COMP_CWORD} " != *" -- "* ]] || return 0
	# bash splits --format=json at the equals sign.
	[[ $word != = ]] || word=
	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}

	case $previous in
	-p | --pid) choices=$(_gcwhy_jvms) ;;
	-f | --format)
		choices='text json html folded svg'
		[[ ${COMP_WORDS[1]} == diff ]] || choices+=' perfetto pprof'
		;;
	--flame) choices='wall threads stacks' ;;
	-d | --duration | --gc | --over | --listen | --max-size | --window) ;;
	--dir) compopt +o default -o dirnames && return ;;
	*)
		if [[ $word == -* ]]; then
			choices="$(_gcwhy_options "${COMP_WORDS[1]}") --help --version"
		elif ((COMP_CWORD == 1)); then
			choices='trace report diff top watch doctor'
		else
			return 0
		fi
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
	compopt +o default
}

complete -o default -F _gcwhy gcwhy
