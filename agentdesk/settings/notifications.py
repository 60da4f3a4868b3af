"""Outgoing mail and notification channels."""

from agentdesk.settings import environment

# The SMTP server for notifications, invitations and password resets. Without it, no mail is sent.
EMAIL_HOST = environment.text("AGENTDESK_EMAIL_HOST")
# Its port.
EMAIL_PORT = int(environment.number("AGENTDESK_EMAIL_PORT", 587))
# The user name to sign in to it with, if it wants one.
EMAIL_HOST_USER = environment.text("AGENTDESK_EMAIL_USER")
# That user's password.
EMAIL_HOST_PASSWORD = environment.text("AGENTDESK_EMAIL_PASSWORD")
EMAIL_USE_SSL = EMAIL_PORT == 465
# Whether to require STARTTLS. Port 465 always uses TLS.
EMAIL_USE_TLS = environment.flag("AGENTDESK_EMAIL_TLS", True) and not EMAIL_USE_SSL
# The address that mail comes from.
DEFAULT_FROM_EMAIL = environment.text("AGENTDESK_EMAIL_FROM", "agentdesk@localhost")
EMAIL_TIMEOUT = 10
