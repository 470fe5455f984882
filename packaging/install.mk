# SPDX-License-Identifier: GPL-2.0-only
# Building flowerctl, installing, and Debian packages.  Included by the Makefile.

PREFIX ?= /usr/local

bindir = $(DESTDIR)$(PREFIX)/bin
datadir = $(DESTDIR)$(PREFIX)/share
UNITDIR ?= $(PREFIX)/lib/systemd/system
units = flower.service flowerctl.socket flowerctl@.service flower-gateway.service
gateway_conf = $(DESTDIR)/etc/flower/gateway.conf
enabled_units = $(notdir $(wildcard $(units:%=/etc/systemd/system/*.target.wants/%)))
load_at_boot = $(DESTDIR)/etc/modules-load.d/flower.conf

module_names = $(basename $(notdir $(filter-out %.mod.c,$(wildcard tcp_*.c published/tcp_*.c))))
kernel_release = $(shell cut -d '"' -f 2 '$(KDIR)/include/generated/utsrelease.h')

# What to install for $(1), in one line, or nothing if it is all there.
missing = $(shell CC='$(CC)' CLANG='$(CLANG)' PKG_CONFIG='$(PKG_CONFIG)' KDIR='$(KDIR)' \
		  packaging/missing $(1))
stop_if = $(if $(1),$(error $(1)))

all: tools-if-possible
modules: need-headers
clean: clean-tools

need-headers:
	@: $(call stop_if,$(call missing,headers))

need-tools:
	@: $(call stop_if,$(call missing,tools))

tools: need-tools
	$(MAKE) -C tools/flowerctl

# Its objects differ from those of "make tools".
static: need-tools
	@: $(call stop_if,$(call missing,static))
	mkdir -p dist/static
	$(MAKE) -C tools/flowerctl STATIC=1 O='$(CURDIR)/dist/static'
	cp dist/static/flowerctl dist/flowerctl

# The modules are of use without flowerctl.
tools-if-possible: modules
	@$(if $(call missing,tools),echo '$(call missing,tools)',$(MAKE) -C tools/flowerctl)

clean-tools:
	$(MAKE) -C tools/flowerctl clean

# Nothing is installed unless all of it can be built.
install: need-headers need-tools modules tools install-modules install-tools

install-modules: modules
	install -D -m 644 -t '$(DESTDIR)/lib/modules/$(kernel_release)/updates/flower' \
		$(module_names:=.ko)
	$(if $(DESTDIR),,depmod $(kernel_release))
	$(MAKE) install-autoload

# Only root's setsockopt() loads a module, so load flower now and at each boot.
install-autoload:
	mkdir -p '$(DESTDIR)/etc/modules-load.d'
	echo tcp_flower >'$(load_at_boot)'
	$(if $(DESTDIR),,packaging/switch-modules load $(module_names))

install-tools: tools
	install -D tools/flowerctl/flowerctl '$(bindir)/flowerctl'
	install -D -m 644 tools/flowerctl/flowerctl.8 '$(datadir)/man/man8/flowerctl.8'
	install -D -m 644 tools/flowerctl/completion.bash \
		'$(datadir)/bash-completion/completions/flowerctl'
	install -D -m 644 packaging/background.conf '$(datadir)/flower/background.conf'
	[ -e '$(gateway_conf)' ] || install -D -m 644 packaging/gateway.conf '$(gateway_conf)'
	install -D -m 644 -t '$(DESTDIR)$(UNITDIR)' $(units:%=packaging/%)

# From every kernel, as the user may have installed for several.  Budgets and settings stay.
uninstall:
	$(if $(DESTDIR),,$(if $(enabled_units),systemctl disable --now $(enabled_units)))
	$(if $(DESTDIR),,packaging/switch-modules unload $(module_names))
	$(if $(DESTDIR),,packaging/switch-modules unload-bpf '$(bindir)/flowerctl')
	for tree in '$(DESTDIR)'/lib/modules/*; do \
		[ -d "$$tree/updates/flower" ] || continue; \
		rm -r "$$tree/updates/flower" || exit; \
		rmdir --ignore-fail-on-non-empty "$$tree/updates"; \
		$(if $(DESTDIR),,depmod "$${tree##*/}" || exit;) \
	done
	rm -f '$(load_at_boot)' '$(bindir)/flowerctl' '$(datadir)/man/man8/flowerctl.8' \
		'$(datadir)/bash-completion/completions/flowerctl' $(units:%='$(DESTDIR)$(UNITDIR)/%')
	rm -rf '$(datadir)/flower'
	if cmp -s packaging/gateway.conf '$(gateway_conf)'; then \
		rm '$(gateway_conf)' && rmdir --ignore-fail-on-non-empty '$(DESTDIR)/etc/flower'; \
	fi

deb:
	packaging/build-deb dist

.PHONY: need-headers need-tools tools tools-if-possible clean-tools static deb
.PHONY: install install-modules install-autoload install-tools uninstall
