#!/bin/bash
# What action.yml runs. Its inputs come as variables, so that none of them is ever read as shell code.
set -euo pipefail

binary=$INPUT_BINARY
if [ -z "$binary" ]; then
    binary=$RUNNER_TEMP/shaped-build/shaped
    echo "::group::Build shaped"
    "$GITHUB_ACTION_PATH/deploy/packages.sh" install build
    # The build takes far longer than any check, so it is not optimised. A later step finds it done.
    make -s -C "$GITHUB_ACTION_PATH" BUILD="${binary%/*}" OPTIMIZE=-O0 CFLAGS=
    echo "::endgroup::"
fi

# xargs reads the quotes. Each word is then matched against files, and kept as it is if none matches.
words=$(xargs printf '%s\n' <<<"$INPUT_COMMAND")
arguments=()
while IFS= read -r word; do
    # shellcheck disable=SC2206 # with no IFS, it only expands wildcards
    IFS='' && arguments+=($word)
done <<<"$words"

report=$(mktemp "$RUNNER_TEMP/shaped-XXXXXX.md")
"$binary" "${arguments[@]}" --format markdown >"$report" 2>/dev/null || true
cat "$report" >>"$GITHUB_STEP_SUMMARY"

status=0
"$binary" "${arguments[@]}" --format github || status=$?
verdicts=(yes no problem cannot-tell)
printf 'verdict=%s\nreport=%s\n' "${verdicts[status]:-problem}" "$report" >>"$GITHUB_OUTPUT"
exit $status
