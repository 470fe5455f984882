# SPDX-License-Identifier: GPL-2.0-only
# Builds flowerctl here, or in the directory O=.  With STATIC=1 it needs no library to run.

O := .
CLANG ?= clang
HOSTCC ?= $(CC)
PKG_CONFIG ?= pkg-config
# Debian keeps it out of an ordinary user's PATH.
BPFTOOL ?= PATH=$$PATH:/usr/sbin bpftool
CFLAGS ?= -O2 -g

ROOT := ../..
VERSION := $(shell $(ROOT)/packaging/version)

# Each may use only those before it.
FOLDERS := lib observe job gateway doctor commands
SOURCES := $(filter-out $(if $(STATIC),,lib/static.c),$(sort $(wildcard $(FOLDERS:=/*.c))))
OBJECTS := $(SOURCES:%.c=$(O)/%.o)
SKELETONS := $(patsubst $(ROOT)/bpf/%.bpf.c,$(O)/%.skel.h,$(wildcard $(ROOT)/bpf/*.bpf.c))
HEADERS := $(wildcard $(FOLDERS:=/*.h)) $(ROOT)/bpf/shared.h $(ROOT)/flower_info.h
BPF_HEADERS := $(wildcard $(addprefix $(ROOT)/,*.h bpf/*.h core/*.h core/*/*.h kernel/*.h))

OWN_CFLAGS = -std=gnu11 -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers \
	-D_GNU_SOURCE -DVERSION='"$(VERSION)"' -I. -I$(ROOT) -I$(O) \
	$(shell $(PKG_CONFIG) --cflags libbpf)

# For BPF, clang does not look in Debian's per-architecture directory, where
# <asm/types.h> is.  -g brings the type information that libbpf needs, and v3 the atomics.
BPF_CFLAGS = -target bpf -mcpu=v3 -O2 -g -Wall -ffreestanding -ffile-prefix-map=$(CURDIR)=. \
	-I$(ROOT) -idirafter /usr/include/$(shell $(HOSTCC) -print-multiarch) \
	$(shell $(PKG_CONFIG) --cflags libbpf)

# Linux 6.1's verifier lets no function see stack that has not been written.
BPF_CFLAGS += -D'__uninitialized=={}'

# Calls may be eight deep, with 512 bytes of stack in all, and on Linux 6.1 each takes at least
# 32.  So there are none but those of bpf/apart.h, whatever a newer clang would choose.
BPF_CFLAGS += -D'inline=inline __attribute__((always_inline))'

ifdef STATIC
LIBRARIES = -static -s $(shell $(PKG_CONFIG) --static --libs libbpf)
# The linker warns of glibc's plug-ins for looking up names, which static.c does without.
UNLESS_IT_WORKS = 2>$(O)/link.log || { cat $(O)/link.log >&2; false; }
else
LIBRARIES = $(shell $(PKG_CONFIG) --libs libbpf)
endif

$(O)/flowerctl: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES) $(UNLESS_IT_WORKS)

# By name, or make would prefer its own rule, which needs no skeleton built first.
$(OBJECTS): $(O)/%.o: %.c $(HEADERS) $(SKELETONS) $(O)/version
	@mkdir -p $(@D)
	$(CC) $(OWN_CFLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

# It is written only when it changes.
$(O)/version: FORCE
	@echo '$(VERSION)' | cmp -s - $@ || echo '$(VERSION)' >$@

# Linking drops the debugging information that the kernel has no use for.
$(O)/%.bpf.o: $(ROOT)/bpf/%.bpf.c $(BPF_HEADERS)
	$(CLANG) $(BPF_CFLAGS) -c -o $(@:.bpf.o=.unlinked.o) $<
	$(BPFTOOL) gen object $@ $(@:.bpf.o=.unlinked.o)

$(O)/%.skel.h: $(O)/%.bpf.o
	$(BPFTOOL) gen skeleton $< >$@

clean:
	$(RM) $(O)/flowerctl $(OBJECTS) $(O)/*.o $(O)/*.skel.h $(O)/link.log $(O)/version

.PHONY: clean FORCE
.SECONDARY:
.DELETE_ON_ERROR:
