# SPDX-License-Identifier: GPL-2.0-only
"""Other kernels, compilers and releases than the host's: docs/results/platforms.md."""
