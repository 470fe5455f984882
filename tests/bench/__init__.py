# SPDX-License-Identifier: GPL-2.0-only
"""What controllers cost, in guest instructions.  docs/results/cost.md gives the method."""
