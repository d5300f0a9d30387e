# Installing and packaging.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
SHARE = $(DESTDIR)$(PREFIX)/share
GENERATED := $(addprefix $(BUILD)/generated/,shaped.1 completion.bash completion.zsh)

$(BUILD)/generated/shaped.1: $(BUILD)/shaped
	@mkdir -p $(@D)
	$< manual >$@

$(BUILD)/generated/completion.%: $(BUILD)/shaped
	@mkdir -p $(@D)
	$< completion $* >$@

INSTALLED := $(BUILD)/shaped $(BUILD)/libshaped.a $(BUILD)/libshaped.so.$(VERSION) $(GENERATED)

.PHONY: install deb dist
install: $(INSTALLED) ## Install the command, libraries, headers and manual under PREFIX and DESTDIR
	install -D $(BUILD)/shaped "$(DESTDIR)$(PREFIX)/bin/shaped"
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(BUILD)/libshaped.a $(BUILD)/libshaped.so.$(VERSION)
	ln -sf libshaped.so.$(VERSION) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libshaped.so"
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/include/shaped" include/shaped/*.h
	sed -e 's|@PREFIX@|$(PREFIX)|' -e 's|@LIBDIR@|$(LIBDIR)|' -e 's|@VERSION@|$(VERSION)|' -e 's|@LIBS@|$(ENGINE_LIBS)|' \
		deploy/shaped.pc.in | install -D -m 644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/shaped.pc"
	install -D -m 644 deploy/shaped.service "$(DESTDIR)$(PREFIX)/lib/systemd/system/shaped.service"
	install -D -m 644 $(BUILD)/generated/shaped.1 "$(SHARE)/man/man1/shaped.1"
	install -D -m 644 $(BUILD)/generated/completion.bash "$(SHARE)/bash-completion/completions/shaped"
	install -D -m 644 $(BUILD)/generated/completion.zsh "$(SHARE)/zsh/$(or $(ZSH_FOLDER),site-functions)/_shaped"
	for part in guides reference internals; do install -D -m 644 -t "$(SHARE)/doc/shaped/$$part" docs/$$part/*.md; done
	install -m 644 -t "$(SHARE)/doc/shaped" docs/glossary.md
	@[ -n "$(DESTDIR)" ] || [ "$$(id -u)" != 0 ] || ldconfig

deb: $(INSTALLED) $(BUILD)/late-libraries ## Build a Debian package in build/
	@deploy/packages.sh check deb
	rm -rf $(BUILD)/deb
	@$(MAKE) -s install DESTDIR=$(BUILD)/deb/debian/shaped PREFIX=/usr ZSH_FOLDER=vendor-completions \
		LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	deploy/deb.sh $(BUILD)/deb $(VERSION)

dist: ## Pack the last commit's sources in build/
	@mkdir -p $(BUILD)
	git archive --prefix=shaped-$(VERSION)/ -o $(BUILD)/shaped-$(VERSION).tar.gz HEAD
