# SPDX-License-Identifier: GPL-2.0-only
"""What a pass abuses.  In BPF, flower stands in for its module, which also has flower_paper."""

import os

from tests.selftests.lib import controllers
from tests.without_module import MODULE

IS_BPF = os.environ.get("FLOWER_FORM") == "bpf"
MODULES = [name for name in controllers.MODULES if not (IS_BPF and name == MODULE)]
PARAMETERS = [each for each in controllers.PARAMETERS if each.module in MODULES]
CONTROLLERS = [name for name, module in controllers.MODULE_OF.items() if module in MODULES]
CONTROLLERS += ["flower"] * IS_BPF
