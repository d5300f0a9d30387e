#!/bin/bash
# inside.sh MAKE_OPTION...: what run.sh does within a fresh root. The daemon ends with the root's processes.
set -euo pipefail
cd /src
command -v make >/dev/null || { apt-get update -qq && apt-get install -y -qq --no-install-recommends make; }

export SHAPED_SOCKET=/tmp/shaped.socket
make run "$@" &
until build/shaped health 2>/dev/null; do
    kill -0 $!
    sleep 1
done
unset SHAPED_SOCKET

deploy/packages.sh install build test python
# shellcheck disable=SC2086 # one word per target
make "$@" $CHECKS
