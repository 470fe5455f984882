# SPDX-License-Identifier: GPL-2.0-only
"""From a scenario file to a checked Scenario."""
