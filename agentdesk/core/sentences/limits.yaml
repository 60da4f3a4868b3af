# When a customer, or a whole embed, has reached a limit.
limit.too_long: A message can be {most} characters at most. Please shorten it.
limit.too_fast: That was a little too fast. Please wait a minute, then try again.
limit.messages_today: You have sent as many messages as you can today. Please come back tomorrow.
limit.busy: The chat is very busy just now. Please try again later.
limit.busy_today: The chat cannot take any more today. Please come back tomorrow.
limit.windows: This chat is open in too many windows. Please close some of them.
