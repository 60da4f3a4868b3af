# The embedded chat's own page.
page.open: Chat with {name}
page.close: Close the chat
page.news: Chat with {name}. There is something new.
page.greeting: Hello. How can we help?
page.new_chat: New chat
page.history: Your chats
page.no_history: You have no chats yet.
page.earlier: Show earlier messages
page.conversation: Conversation
page.message: Message
page.placeholder: Write a message
page.send: Send
page.you: You
page.loading: One moment…
page.working: Working…
page.stop: Stop
page.helpful: Helpful
page.not_helpful: Not helpful
page.thanks: Thank you for the feedback.
page.on_record: "On record:"
page.sign_in: Sign in to this site to use the chat. If you already have, reload the page.
page.closed: The chat is not available at the moment.
page.failed: That did not work. Please try again.
page.offline: The chat cannot be reached. What you typed is still here.
page.retry: Try again

# Handing over to staff.
person.ask: Talk to a person
person.staff: Our team
person.waiting: We have asked a person to join. You can leave, and will find their reply here.
person.joined: A member of our team has joined.
person.left: You are chatting with the assistant again.
person.take_back: Back to the assistant

# Sources.
source.all: Sources
source.one: "Source {number}: {title}"
source.close: Close
source.changed: This has changed since it was quoted.
source.scan: This was read from a scan, so a figure may be wrong.
source.partly_read: Parts of this document could not be read.

# The buttons and labels of forms and requests.
card.not_yet: Nothing happens until you submit it.
card.submit: Submit
card.dismiss: Dismiss
card.closed: This form cannot be used any more. {reason}
card.refused: This cannot go ahead. {reason}
card.check_again: Check again
card.reviewed_first: When you submit it, our team will review it.
card.runs_at_once: It is carried out as soon as you submit it.
card.final: It cannot be undone here.
card.unchecked: Not checked against live state.
card.before: Before
card.after: After
card.confirm: Confirm
card.decline: Decline
card.withdraw: Withdraw
card.again: Ask again
card.undo: Undo
card.your_answer: Your answer
card.answer: Answer
card.stopped: This stopped before it was finished.
