"""The ground floor: users, rights, audit, encryption and expressions. It imports nothing else of ours."""

import sys
from types import ModuleType

# The CEL library imports its own command line, which would be a tenth of every process's start.
sys.modules.setdefault("cel.cli", ModuleType("cel.cli"))
