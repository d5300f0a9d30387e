#!/bin/sh
# image-root.sh BUILD ROOT: fills ROOT with the command, the libraries that it loads, their licences and a spool.
set -eu

install -D "$1/shaped" "$2/usr/bin/shaped"
install -d -m 1777 "$2/var/tmp"
for library in $(ldd "$1/shaped" "$1/late-libraries" | grep -v ':$' | grep -o '/[^ ]*' | sort -u); do
    install -D "$library" "$2$library"
    for package in $(dpkg-query --search "*/${library##*/}" | cut -d: -f1); do
        install -D -m 644 "/usr/share/doc/$package/copyright" "$2/usr/share/doc/$package/copyright"
    done
done
