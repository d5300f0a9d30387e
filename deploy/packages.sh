#!/bin/sh
# packages.sh check|install GROUP...: the system packages that each job needs.
#
# `check` names what is missing and fails. `install` installs it on Debian and Ubuntu, and elsewhere is `check`.
#
# packages.sh cflags|ldflags: the folders in which pkg-config finds the build's libraries.
set -eu

# group, Debian package, and the command, file, C header or Python module that shows it is there (any of a|b)
needs='
build gcc cc
build make make
build libc6-dev stdio.h
build libmicrohttpd-dev microhttpd.h
build libjansson-dev jansson.h
build libyajl-dev yajl/yajl_parse.h
build libzip-dev zip.h
build libnanopb-dev pb_decode.h|nanopb/pb_decode.h
build libxxhash-dev xxhash.h
build libdlpack-dev dlpack/dlpack.h
python python3-dev Python.h
test libcriterion-dev criterion/criterion.h
test g++ c++
test python3 unittest.py
test curl curl
test xz-utils xz
test pkgconf pkg-config
fuzz clang clang
fuzz libclang-rt-dev /usr/share/doc/libclang-rt-dev
fuzz python3 python3
deb dpkg-dev dpkg-shlibdeps
soak haproxy /usr/sbin/haproxy
soak wrk wrk
bench wrk wrk
bench hyperfine hyperfine
bench python3 python3
deploy buildah buildah
deploy debootstrap /usr/sbin/debootstrap
deploy git git
deploy haproxy /usr/sbin/haproxy
deploy mandoc mandoc
deploy zsh zsh
roots debootstrap /usr/sbin/debootstrap
roots git git
git git git
musl cmake cmake
musl dpkg-dev dpkg-source
musl musl-tools musl-gcc
aarch64 gcc-aarch64-linux-gnu aarch64-linux-gnu-gcc
aarch64 libc6-dev-arm64-cross /usr/aarch64-linux-gnu/include/stdio.h
aarch64 qemu-user-static qemu-aarch64-static
lint clang-format clang-format
lint clang-tidy clang-tidy
lint node-typescript tsc
page chromium chromium
page chromium-driver chromedriver
page firefox-esr firefox-esr
page fonts-dejavu-core /usr/share/doc/fonts-dejavu-core
venv python3-venv /usr/share/doc/python3-venv
'

# nanopb and DLPack ship no .pc file, and yajl's names a folder below the one that its headers are included from.
ask_pkg_config() {
    for library in libmicrohttpd jansson libzip libxxhash; do
        ${PKG_CONFIG:-pkg-config} "$1" $library 2>/dev/null || true
    done | xargs
}

# shellcheck disable=SC2046,SC2086 # CPPFLAGS and the flags are several words
present() {
    case $1 in
    *'|'*) present "${1%%|*}" || present "${1#*|}" ;;
    Python.h) [ -e "$("${PYTHON:-python3}" -c 'import sysconfig; print(sysconfig.get_path("include"))' 2>/dev/null)/$1" ] ;;
    *.h) printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" |
        ${CC:-cc} ${CPPFLAGS:-} $(ask_pkg_config --cflags-only-I) -E - >/dev/null 2>&1 ;;
    *.py) "${PYTHON:-python3}" -c "import ${1%.py}" 2>/dev/null ;;
    /*) [ -e "$1" ] ;;
    *) command -v "$1" >/dev/null ;;
    esac
}

missing_from() {
    for wanted in "$@"; do
        echo "$needs" | while read -r group package sign; do
            [ "$group" != "$wanted" ] || present "$sign" || echo "$package"
        done
    done | sort -u | xargs
}

action=$1
shift
case $action in
cflags) ask_pkg_config --cflags-only-I && exit ;;
ldflags) ask_pkg_config --libs-only-L && exit ;;
esac
missing=$(missing_from "$@")
[ -n "$missing" ] || exit 0
echo "Missing packages: $missing" >&2

if ! command -v apt-get >/dev/null; then
    echo "Those are Debian's names. Install this system's equivalents, then try again." >&2
    exit 1
fi
if [ "$action" != install ]; then
    echo "Run: sudo apt-get install $missing" >&2
    exit 1
fi

as_root=
if [ "$(id -u)" != 0 ]; then
    as_root=$(command -v sudo) || {
        echo "As root, run: apt-get install $missing" >&2
        exit 1
    }
fi
echo "Installing them with apt-get." >&2
$as_root apt-get update -qq
# shellcheck disable=SC2086 # one word per package
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
