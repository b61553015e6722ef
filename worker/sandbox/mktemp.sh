#!/bin/sh
# Without a template, the mktemp of macOS uses the user's directory in /var/folders instead of $TMPDIR, and the sandbox
# denies that. This passes it a template. Arguments that it does not know are passed on unchanged.
flags=
prefix=
while getopts :dqut: option; do
	case $option in
	d | q | u) flags="$flags -$option" ;;
	t) prefix=$OPTARG ;;
	*) exec /usr/bin/mktemp "$@" ;;
	esac
done
shift $((OPTIND - 1))
if [ -n "$prefix" ] || [ $# = 0 ]; then
	set -- "${TMPDIR%/}/${prefix:-tmp}.XXXXXXXXXX" "$@"
fi
exec /usr/bin/mktemp $flags -- "$@"
