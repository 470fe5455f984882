# SPDX-License-Identifier: GPL-2.0-only

KDIR ?= /lib/modules/$(shell uname -r)/build

all: modules

modules:
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" FLOWER_VERSION="$$(packaging/version)" modules

clean:
	rm -f -- *.o *.ko *.mod *.mod.c .*.cmd .*.d .*.o Module.symvers modules.order
	rm -f -- published/*.o published/.*.cmd published/.*.d

demo lint torture bench ablate downloads platforms dist:
	@scripts/$@

mutate:
	@scripts/mutate
	@scripts/mutate --policy --sample 200

check:
	@scripts/check -m 'not long'

check-long:
	@scripts/check -m long

CONTEST = $(if $(CONTROLLERS),--cc "$$CONTROLLERS") $(if $(SERVER),--server "$$SERVER")

score:
	@scripts/testbed score $(CONTEST)

field:
	@scripts/testbed field $(CONTEST) $(if $(TRACES),--traces "$$TRACES")

sight:
	@scripts/sight

papers:
	@scripts/papers $(if $(ONLY),--only "$$ONLY") $(if $(filter-out 0,$(FULL)),--full)

help:
	@echo 'make              build the modules for this kernel, or for KDIR='
	@echo 'make install      install them and flowerctl; make uninstall'
	@echo 'make deb          build Debian packages in dist/'
	@echo 'make static       build dist/flowerctl, which needs no module or library'
	@echo 'make dist         build the tarball, the packages and the static files of a release'
	@echo 'make demo         watch flower and ledbat on an emulated GEO link'
	@echo 'make check        run the tests; make lint runs the linters alone'
	@echo 'make check-long   run the longest tests, which make check leaves out'
	@echo 'make score        run the scorecard, for CONTROLLERS=flower,ledbat'
	@echo 'make field        run it on rough links and people, with recordings in TRACES=DIR'
	@echo '                  SERVER=cubic makes either card one of downloads'
	@echo 'make sight        run it beside traffic that its own host can count'
	@echo 'make downloads    try apt-get, curl, rsync and rclone beside web pages'
	@echo 'make platforms    try every kernel and clang that Debian offers'
	@echo 'make papers       repeat the experiments of the papers: ONLY=name, FULL=1'
	@echo 'make ablate       measure what each mechanism of flower buys'
	@echo 'make bench        count instructions beside cubic and bbr'
	@echo 'make torture      abuse the modules for an hour, in guests'
	@echo 'make mutate       plant faults and see that the tests find them'

-include packaging/install.mk

.PHONY: all modules clean demo check check-long lint torture bench mutate ablate downloads
.PHONY: dist platforms score field sight papers help
