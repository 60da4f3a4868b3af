# The embedded chat's own page.
page.send: Send
