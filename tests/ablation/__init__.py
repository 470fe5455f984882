# SPDX-License-Identifier: GPL-2.0-only
"""flower with one mechanism taken out.  docs/results/ablation.md has the figures."""
