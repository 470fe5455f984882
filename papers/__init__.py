# SPDX-License-Identifier: GPL-2.0-only
"""The experiments of the papers.  See docs/results/papers.md."""
