# SPDX-License-Identifier: GPL-2.0-only
"""Sets of scenarios that judge a controller, with their reports."""
