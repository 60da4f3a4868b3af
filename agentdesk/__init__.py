"""The application: chat, planning, admin pages and the commands that run it."""
