# Switches the working tree, installs the new index and commits the prepared ref transaction.
# It is one process, so it completes all three if Muster is killed meanwhile.
#
# Standard input is the output of git update-ref, and descriptor 4 is its input.
set -e
staged_index=$1 index=$2 journal=$3
shift 3
"$@" </dev/null 4>&-
mv -f "$staged_index" "$index"
echo commit >&4
read -r reply
test "$reply" = "commit: ok"
rm -f "$index.lock" "$journal"
