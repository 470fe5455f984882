# SPDX-License-Identifier: GPL-2.0-only
"""From result files to figures, tables and plots."""
