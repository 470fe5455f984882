# SPDX-License-Identifier: GPL-2.0-only
"""flower beside traffic that its host can count.  docs/results/sight.md has the figures."""
