# SPDX-License-Identifier: GPL-2.0-only
"""Peers with odd timestamp clocks.  docs/results/clocks.md describes the cases."""
