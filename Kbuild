# SPDX-License-Identifier: GPL-2.0-only

# The Makefile gives a build between releases a longer one.
FLOWER_VERSION := $(file <$(dir $(lastword $(MAKEFILE_LIST)))VERSION)
ccflags-y += -DFLOWER_VERSION='"$(FLOWER_VERSION)"'

# Out of tree no Kconfig is read, and every controller is a module.
ifneq ($(KBUILD_EXTMOD),)
CONFIG_TCP_CONG_FLOWER := m
CONFIG_TCP_CONG_LEDBAT := m
CONFIG_TCP_CONG_FLEDBAT := m
CONFIG_TCP_CONG_DGLEDBAT := m
CONFIG_TCP_CONG_LEDBATPP := m
CONFIG_TCP_CONG_NICE := m
endif

obj-$(CONFIG_TCP_CONG_FLOWER) += tcp_flower.o
obj-$(CONFIG_TCP_CONG_LEDBAT) += tcp_ledbat.o
obj-$(CONFIG_TCP_CONG_FLEDBAT) += tcp_fledbat.o
obj-$(CONFIG_TCP_CONG_DGLEDBAT) += tcp_dgledbat.o
obj-$(CONFIG_TCP_CONG_LEDBATPP) += tcp_ledbatpp.o
obj-$(CONFIG_TCP_CONG_NICE) += tcp_nice.o

tcp_fledbat-y := published/tcp_fledbat.o
tcp_dgledbat-y := published/tcp_dgledbat.o
tcp_ledbatpp-y := published/tcp_ledbatpp.o
tcp_nice-y := published/tcp_nice.o

# Headers are named by their path from here.
ccflags-y += -I$(src)

# Features for kernel/compat.h: define $(1) if <net/tcp.h> matches $(2).
flower-probe = $(shell grep -qE '$(2)' $(srctree)/include/net/tcp.h && echo -D$(1))
flower-features := \
	$(call flower-probe,HAVE_RATE_SAMPLE_END_SEQ,u32 +last_end_seq;) \
	$(call flower-probe,HAVE_RATE_SAMPLE_DELIVERED_CE,s32 +delivered_ce;) \
	$(call flower-probe,HAVE_TCP_SND_CWND,void tcp_snd_cwnd_set) \
	$(call flower-probe,HAVE_CONG_CONTROL_ACK,\*cong_control.*u32 ack) \
	$(call flower-probe,HAVE_CWND_EVENT_TX_START,\*cwnd_event_tx_start) \
	$(call flower-probe,HAVE_TSO_SEGS,\*tso_segs)
ccflags-y += $(flower-features)
