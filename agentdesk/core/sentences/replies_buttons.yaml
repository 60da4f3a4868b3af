# The buttons under a reply, and what they send.
choice.person: Talk to a person
choice.person.sends: I would like to talk to a person.
choice.withdraw: Withdraw “{request}”
choice.withdraw.sends: Withdraw it
choice.undo: Undo “{request}”
choice.undo.sends: Undo it
choice.change: Change “{request}”
choice.change_to: "Change to: {values}"
choice.withdraw_and_edit: Withdraw and edit “{request}”
choice.tell_reviewer: Send to the reviewer of “{request}”
choice.tell_reviewer.customer: Send to our team, about “{request}”
choice.replace: Replace that request
choice.second_request: Make a second request
choice.summarise: Summarise {name}
