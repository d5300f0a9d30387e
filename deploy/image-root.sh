#!/bin/sh
# image-root.sh BINARY ROOT: fills ROOT with the binary, the libraries that it loads, their licences and a spool.
set -eu

install -D "$1" "$2/usr/bin/shaped"
install -d -m 1777 "$2/var/tmp"
for library in $(ldd "$1" | grep -o '/[^ ]*'); do
    install -D "$library" "$2$library"
    for package in $(dpkg-query --search "*/${library##*/}" | cut -d: -f1); do
        install -D -m 644 "/usr/share/doc/$package/copyright" "$2/usr/share/doc/$package/copyright"
    done
done
