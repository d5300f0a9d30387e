/* formats/wire/nanopb.h: nanopb, whose headers some systems keep in a folder, as Debian 13 does. */
#ifndef SHAPED_FORMATS_WIRE_NANOPB_H
#define SHAPED_FORMATS_WIRE_NANOPB_H

#if __has_include(<nanopb/pb_decode.h>)
#include <nanopb/pb_decode.h>
#include <nanopb/pb_encode.h>
#else
#include <pb_decode.h>
#include <pb_encode.h>
#endif

#endif
