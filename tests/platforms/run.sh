#!/bin/bash
# run.sh PLATFORM FOLDER: build for another system in FOLDER, and run what can be run here.
#
# $OPTIMIZE is passed to make. $CHECKS replaces the make targets that are run.
set -euo pipefail
cd "$(dirname "$0")/../.."
platform=$1 work=$2
mkdir -p "$work"
unset MAKEFLAGS MAKELEVEL
options=("OPTIMIZE=${OPTIMIZE:--O2}" CFLAGS=-Werror)
mirror=http://deb.debian.org/debian

# apt-get for Debian 12 on an architecture, with a state of its own, so that it installs nothing here.
apt_for() {
    local state=$work/apt key=signed-by=/usr/share/keyrings/debian-archive-keyring.gpg
    mkdir -p "$state"/{lists/partial,cache/archives/partial,parts} && touch "$state/status"
    printf "%s [$key] $mirror bookworm main\n" deb deb-src >"$state/sources.list"
    apt-get -qq -o "APT::Architecture=$1" -o "APT::Architectures=$1" -o APT::Sandbox::User=root \
        -o "Dir::State::Lists=$state/lists" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state/cache" \
        -o "Dir::Etc::SourceList=$state/sources.list" -o "Dir::Etc::SourceParts=$state/parts" "${@:2}"
}

# A root with nothing but make, in which `make run` must answer, and then the plain half of `make test` must pass.
debian() {
    deploy/packages.sh install roots
    [ -d "$work/usr" ] || /usr/sbin/debootstrap --variant=minbase "$1" "$work" $mirror >/dev/null
    mkdir -p "$work/src" && find "$work/src" -mindepth 1 -maxdepth 1 ! -name build -exec rm -rf {} +
    git ls-files -z | xargs -0 cp -p --parents -t "$work/src"
    unshare --mount --pid --fork --kill-child bash -ec "mount --rbind /dev '$work/dev'; mount -t proc proc '$work/proc'
        exec chroot '$work' env -i HOME=/root PATH=/usr/sbin:/usr/bin CHECKS='${CHECKS:-check}' \
            /src/tests/platforms/inside.sh ${options[*]@Q}"
}

# The libraries are built from Debian's sources.
musl() {
    deploy/packages.sh install build test musl
    local prefix=$work/prefix
    [ -e "$prefix/ok" ] || (
        mkdir -p "$prefix"/{include,lib} "$work/src" && cd "$work/src"
        apt_for amd64 update && apt_for amd64 source jansson libmicrohttpd libzip nanopb yajl zlib
        export CC=musl-gcc CFLAGS=-fPIC
        cmake_install() {
            cmake -S "$@" -B "$1/built" -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LIBDIR=lib \
                -DCMAKE_FIND_ROOT_PATH="$prefix" -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY}=ONLY \
                -DCMAKE_INSTALL_RPATH="$prefix/lib" && make -C "$1/built" install
        }
        (cd zlib-*/ && ./configure --prefix="$prefix" && make install)
        (cd libmicrohttpd-*/ && ./configure --prefix="$prefix" --disable-{https,doc,examples,curl,static} && make install)
        cmake_install jansson-*/ -DJANSSON_{BUILD_DOCS,EXAMPLES}=OFF -DJANSSON_WITHOUT_TESTS=ON
        cmake_install libzip-*/ -DBUILD_{TOOLS,REGRESS,EXAMPLES,DOC}=OFF -DENABLE_{GNUTLS,MBEDTLS,OPENSSL,BZIP2,LZMA}=OFF
        cmake_install yajl-*/
        cmake_install nanopb-*/ -Dnanopb_BUILD_GENERATOR=OFF -Dnanopb_PROTOC_PATH=/bin/true -DPYTHON_INSTDIR=unused
        cp -r /usr/include/{xxhash.h,dlpack} "$prefix/include" && touch "$prefix/ok"
    ) >"$work/libraries.log"
    # shellcheck disable=SC2086 # one word per target
    PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig make BUILD="$work/build" CC=musl-gcc LDFLAGS="-Wl,-rpath,$prefix/lib" \
        "${options[@]}" ${CHECKS:-check-cases check-verdicts}
}

# The kernel is told of qemu within a user namespace only, which needs Linux 6.7.
aarch64() {
    deploy/packages.sh install build test aarch64
    local root=$work/root
    if [ ! -d "$root" ]; then
        apt_for arm64 update
        apt_for arm64 install --download-only --no-install-recommends -y \
            lib{c6,microhttpd,jansson,zip,nanopb,xxhash,yajl,dlpack,criterion}-dev
        for package in "$work"/apt/cache/archives/*.deb; do dpkg-deb --extract "$package" "$root"; done
    fi
    local rule=':aarch64:M:16:\x02\x00\xb7\x00:\xfe\xff\xff\xff:/usr/bin/qemu-aarch64-static:P'
    # shellcheck disable=SC2016,SC2086
    QEMU_LD_PREFIX=$root PKG_CONFIG=false unshare --map-root-user --mount bash -ec '
        mount -t binfmt_misc none /proc/sys/fs/binfmt_misc; echo "$0" >/proc/sys/fs/binfmt_misc/register; exec "$@"' \
        "$rule" make BUILD="$work/build" CC=aarch64-linux-gnu-gcc CPPFLAGS="--sysroot=$root" \
        LDFLAGS="--sysroot=$root -L$root/usr/lib/aarch64-linux-gnu" "${options[@]}" \
        ${CHECKS:-check-unit check-cases check-verdicts}
}

# Compiled and linked against macOS's C library. The other libraries are only their headers, so nothing is run.
macos() {
    deploy/packages.sh install build
    mkdir -p "$work/include"
    for header in /usr/include/{microhttpd.h,jansson*.h,zip.h,zipconf.h,pb*.h,nanopb,xxhash.h,yajl,dlpack}; do
        [ ! -e "$header" ] || cp -r "$header" "$work/include"
    done
    PKG_CONFIG=false make BUILD="$work/build" CC="${ZIG:-zig} cc -target aarch64-macos" CPPFLAGS="-isystem $work/include" \
        VARIANT=-fno-sanitize=undefined ENGINE_LIBS= SERVER_LIBS=-Wl,-undefined,dynamic_lookup "${options[@]}"
}

case $platform in
debian12) debian bookworm ;;
debian13) debian trixie ;;
musl | aarch64 | macos) $platform ;;
*) echo "there is no platform $platform" >&2 && exit 2 ;;
esac
