#!/bin/sh
# deb.sh TREE VERSION: packs TREE/debian/shaped, which `make install` has filled, into a .deb beside TREE.
set -eu
umask 022

cd "$1"
root=debian/shaped
mkdir -p $root/DEBIAN
strip --strip-unneeded $root/usr/bin/shaped $root/usr/lib/*/libshaped.so."$2"
strip --strip-debug $root/usr/lib/*/libshaped.a
gzip -9n $root/usr/share/man/man1/shaped.1
echo "libshaped ${2%%.*} shaped (>= $2)" >$root/DEBIAN/shlibs
echo 'activate-noawait ldconfig' >$root/DEBIAN/triggers

cat >debian/control <<END
Source: shaped

Package: shaped
Architecture: any
END
depends=$(dpkg-shlibdeps -O $root/usr/bin/shaped $root/usr/lib/*/libshaped.so."$2" ../late-libraries)

cat >$root/DEBIAN/control <<END
Package: shaped
Version: $2
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEB_MAINTAINER:-shaped maintainers}
Installed-Size: $(du -sk $root/usr | cut -f1)
Depends: ${depends#shlibs:Depends=}
Suggests: libdlpack-dev
Section: devel
Priority: optional
Description: type and shape checker for machine-learning builds
 Checks tensor types, operator graphs and model interfaces without loading a
 framework. Holds the command and HTTP daemon, and the C library.
END
dpkg-deb --build --root-owner-group $root ..
