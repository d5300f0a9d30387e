# The libraries of late.h. One whose soname cannot be read here, as on macOS, is linked as usual.

soname = $(shell readelf -d "$$($(CC) -print-file-name=lib$(1).so)" 2>/dev/null | sed -n 's/.*SONAME.*\[\(.*\)\]/\1/p')
ifeq ($(filter -static,$(LDFLAGS)),)
LIBZIP_SONAME := $(call soname,zip)
LIBMICROHTTPD_SONAME := $(call soname,microhttpd)
endif
PROJECT_FLAGS += $(foreach name,LIBZIP_SONAME LIBMICROHTTPD_SONAME,$(if $($(name)),-D$(name)='"$($(name))"'))
ENGINE_LIBS += $(if $(LIBZIP_SONAME),,-lzip)
SERVER_LIBS += $(if $(LIBMICROHTTPD_SONAME),,-lmicrohttpd)

# An empty program that does link them, from which packaging tools can learn what the command needs.
$(BUILD)/late-libraries: | $(BUILD)/packages.ok
	echo 'int main(void) { return 0; }' | $(LINK) -o $@ -x c - -Wl,--no-as-needed -lzip -lmicrohttpd
