# Replaces git-lfs in a workspace, so that git status, diff, stash and checkout work there. $1 is clean or smudge.
set -e
mkdir -p .git/large
input=$(mktemp .git/large/input.XXXXXX)
trap 'rm -f "$input"' EXIT
cat > "$input"
size=$(($(wc -c < "$input")))
oid=
if [ "$size" -lt 1024 ]; then
	oid=$(LC_ALL=C sed -n 's/^oid sha256:\([0-9a-f]\{64\}\)$/\1/p' "$input")
fi

if [ "$1" = clean ] && [ -z "$oid" ] && [ "$size" -gt 0 ]; then
	oid=$({ sha256sum || shasum -a 256; } < "$input" 2> /dev/null | cut -c 1-64)
	mv "$input" ".git/large/$oid"
	printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %s\n' "$oid" "$size"
	exit
fi
if [ "$1" = smudge ] && [ -n "$oid" ]; then
	for object in ".git/large/$oid" "$(head -n 1 .git/objects/info/alternates)/lfs/objects"/*/*/"$oid"; do
		if [ -f "$object" ]; then
			cat "$object"
			exit
		fi
	done
fi
cat "$input"
