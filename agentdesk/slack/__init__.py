"""The Slack app: another way into the chat, for people who have linked their account."""
