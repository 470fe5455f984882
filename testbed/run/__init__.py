# SPDX-License-Identifier: GPL-2.0-only
"""From a Scenario to a result file."""
