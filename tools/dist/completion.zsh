#compdef gcwhy

_gcwhy_jvms() {
	local -a pids expl
	pids=(${(f)"$(command grep -ls '/libjvm\.so' /proc/<->/maps | cut -d / -f 3)"})
	_wanted processes expl JVM compadd -a pids
}

_gcwhy() {
	local command=trace formats='text json html folded svg'
	local -a commands pid live output options

	commands=(
		'trace:trace JVMs, save a recording and explain it'
		'report:explain a recording, or GC logs alone'
		'diff:compare two recordings or logs'
		'top:show live which JVMs are hurt'
		'watch:record serious harm, and serve metrics'
		'doctor:say what this kernel and these JVMs allow'
	)
	if [[ $words[2] != -* ]]; then
		if ((CURRENT == 2)); then
			_describe command commands
			return
		fi
		command=$words[2]
		shift words
		((CURRENT--))
	fi

	[[ $command == diff ]] || formats+=' perfetto pprof'
	pid=('*'{-p+,--pid=}'[only this JVM]:pid:_gcwhy_jvms')
	live=(
		$pid
		'(-d --duration)'{-d+,--duration=}'[stop after this long]:seconds'
		'--log=[the only GC log to use]:log:_files'
	)
	output=(
		'(-f --format)'{-f+,--format=}"[output format]:format:($formats)"
		'(-o --output)'{-o+,--output=}'[write to this file]:file:_files'
		'--flame=[flame graph view]:view:(wall threads stacks)'
	)
	case $command in
	trace)
		options=($live $output '--save=[save the recording here]:file:_files'
			'--stacks[also sample native stacks]' '(-)*::command:_normal')
		;;
	report)
		options=($output '--gc=[show only this GC]:id'
			'--threads=[thread dump with the worker counts]:dump:_files' '*:input:_files')
		;;
	diff) options=($pid $output '1:before:_files' '2:after:_files') ;;
	top) options=($live '--dir=[where to save recordings]:directory:_directories') ;;
	watch)
		options=($live '--dir=[where recordings go]:directory:_directories'
			'--over=[save when a pause or freeze lasts this long]:milliseconds'
			'--listen=[serve Prometheus metrics]:[address\:]port'
			'--max-size=[delete the oldest recordings beyond this]:size'
			'--window=[memory for recent events]:size' '--json[print verdicts as JSON]')
		;;
	doctor) options=($pid) ;;
	esac
	_arguments -S $options '(- *)--help[list the options]' '(- *)--version[print the version]'
}

_gcwhy "$@"
