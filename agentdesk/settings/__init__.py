"""Settings, one file per area. Every value that an operator may change comes from the environment."""

from agentdesk.settings.access import *
from agentdesk.settings.actions import *
from agentdesk.settings.application import *
from agentdesk.settings.knowledge import *
from agentdesk.settings.notifications import *
from agentdesk.settings.outbound import *
from agentdesk.settings.planning import *
from agentdesk.settings.services import *
from agentdesk.settings.slack import *
