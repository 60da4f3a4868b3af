"""The Slack app."""

from django.core.exceptions import ImproperlyConfigured

from agentdesk.settings import environment

# The app's bot token (xoxb-…), which turns Slack on.
SLACK_BOT_TOKEN = environment.text("AGENTDESK_SLACK_BOT_TOKEN")
# The app's signing secret, with which Slack delivers over HTTP to `/slack/events/`.
SLACK_SIGNING_SECRET = environment.text("AGENTDESK_SLACK_SIGNING_SECRET")
# An app-level token (xapp-…) with `connections:write`, with which Slack delivers over Socket Mode.
SLACK_APP_TOKEN = environment.text("AGENTDESK_SLACK_APP_TOKEN")
# The base of Slack's Web API. GovSlack has another.
SLACK_API_URL = environment.text("AGENTDESK_SLACK_API_URL", "https://slack.com/api/").rstrip("/") + "/"

if bool(SLACK_BOT_TOKEN) != bool(SLACK_SIGNING_SECRET or SLACK_APP_TOKEN):
    raise ImproperlyConfigured(
        "Slack needs AGENTDESK_SLACK_BOT_TOKEN, and AGENTDESK_SLACK_SIGNING_SECRET or AGENTDESK_SLACK_APP_TOKEN."
    )
