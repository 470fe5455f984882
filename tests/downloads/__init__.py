# SPDX-License-Identifier: GPL-2.0-only
"""Downloads, which flowerctl steers at the receiver.  See docs/results/downloads.md."""
