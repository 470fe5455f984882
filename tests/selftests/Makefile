# SPDX-License-Identifier: GPL-2.0-only
# As root, with the modules loaded: make -C tests/selftests run_tests
# WORDS= chooses cases, as the arguments of each program do.

TEST_PROGS := $(wildcard *.py)

all:

run_tests:
	@status=0; for test in $(TEST_PROGS); do \
		echo "# selftests: $$test"; ./$$test $(WORDS) || status=1; \
	done; exit $$status

.PHONY: all run_tests
