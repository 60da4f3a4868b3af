# Replies, in Markdown.
reply.hello: Hello. Ask me a question about your documents.
reply.hello.customer: Hello. Ask me a question, and I will look for the answer.
reply.hello_with_list: "Hello. Ask me a question about your documents, or for something like:"
reply.hello_with_list.customer: "Hello. Ask me a question, or tell me what you need. I can help with:"
reply.list_item: "**{name}**: {description}"
reply.list_item.customer: "**{name}**"
reply.welcome: You are welcome.
reply.welcome.customer: Happy to help. Write again whenever you need something.
reply.understood: "Understood: I have not started anything."
reply.nothing_waiting: Nothing here is waiting to go ahead, and I have not changed or sent anything. What would you like to do?
reply.not_found: I could not find an answer to that in the documents that you can read.
reply.not_found.customer: I could not find an answer to that. You could try other words.
reply.closest: This is the closest that I found. It may not answer your question.
reply.from_a_scan: (read from a scan)
reply.unsure: I have not started anything for “{message}”, as I am not sure what you would like. Is it one of these?
reply.cannot_do: I have not started anything for “{message}”, as I have no tool for it.
reply.cannot_do.customer: I cannot help with “{message}” here, so I have not started anything.
reply.not_granted: That needs the tool **{name}**, which you may not use. An admin can grant it.
reply.not_granted.customer: I cannot do that for you here.
reply.no_longer_granted: You may no longer use **{name}**.
reply.no_longer_granted.customer: "**{name}** is no longer available here."
reply.too_much: "That is more than I can take at once. Please send the rest again: “{rest}”"
reply.handing_over: I am passing this conversation to a person.
reply.nobody_to_hand_to: "I cannot pass this conversation on: nobody has been set up to take it."
reply.nobody_to_hand_to.customer: Nobody can take over in this chat. Please reach a person another way.

# Replies about a lookup.
reply.lookup.which: Which {field} do you mean?
reply.lookup.which_like: Which {field} do you mean? It looks like {example}.
reply.lookup.unknown_code: I do not recognise {code}. Please check how it is written.
reply.lookup.only_the_first: Those are the first {shown} of {total}. Ask again for the rest.

# Replies about a form.
reply.form.filled: Here is the form for **{form}**. Check it, then submit it. Nothing happens until you do.
reply.form.to_fill: Here is the form for **{form}**. Add the {fields}, then submit it. Nothing happens until you do.
reply.form.type_there: If that was for the form **{form}**, please type it into the form.
reply.form.already_proposed: "**{name}** was already proposed. Its outcome is shown with the action."
reply.form.already_proposed.customer: "**{name}** has already been asked for. Its card shows how it stands."
reply.form.said_twice: Your message gives this more than once, so I have taken the last.
reply.form.code_unused: I have done nothing about {code}. If that is another request, please send it alone.
reply.form.amount_unused: "I have not filled in {amounts}: I cannot be sure of the amount or its currency."
reply.form.replaced: I have closed the earlier form for **{form}**.
reply.form.closed: I have closed the form for **{form}**. It will not be carried out.
reply.form.press_submit: A message cannot confirm **{request}**. Press **Submit** on its form, above.

# Replies about an earlier request.
reply.request.press_confirm: A message cannot confirm **{request}**. Press **Confirm** on its card, above.
reply.request.status: "**{request}**: {status}"
reply.request.question: "The reviewer asks: “{question}”"
reply.request.question.customer: "Our team asks: “{question}”"
reply.request.none: This conversation has no such request. All of yours are under **My requests**.
reply.request.none.customer: I see no such request in this conversation. If you made it in an earlier one, its status is there.
reply.request.gone: I cannot find that request in this conversation. Look for it under **My requests**.
reply.request.gone.customer: I cannot find that request in this conversation.
reply.request.none_to_stop: >-
  I have not started or stopped anything, because this conversation has no such request. One that is waiting can be
  cancelled under **My requests**. One that is done has **Undo** there, if it can be undone.
reply.request.none_to_stop.customer: >-
  I have not cancelled anything, because this conversation has no such request. If you made it in an earlier one, ask
  me there.
reply.request.exists: You already have such a request.
reply.request.still_stands: Your earlier request still stands. Shall I withdraw it?
reply.request.kept: I have left everything as it is.
reply.request.kept.customer: I have not stopped anything, so your request still stands. If you no longer want it, press Withdraw.
reply.request.which: Which do you mean?
reply.request.this_one: Is this what you mean?
reply.request.withdrawn: I have withdrawn your request **{request}**. It will not be carried out.
reply.request.not_withdrawn: I have not withdrawn anything.
reply.request.can_be_undone: You can undo it.
reply.request.cannot_be_undone: It cannot be undone from here.
reply.request.nothing_to_undo: Nothing was carried out, so there is nothing to undo.
reply.request.form_open: Its form is open, and waits for you.
reply.request.form_closed: Its form is closed.

# Replies to a correction.
reply.change.which: Which should I change?
reply.change.shall_i: Shall I change **{request}**?
reply.change.too_late: It is too late to change that.
reply.change.withdrawn: I have withdrawn **{request}**.
reply.change.form_closed: I have closed the earlier form.
reply.change.done: "Changed to: {values}."
reply.change.unclear: I could not tell what to change. Give me the new value, or type it into the form.
reply.change.unclear_so_kept: I could not tell what to change, so it stands as it was.

# Replies to a message for a reviewer.
reply.reviewer.told: I have passed that to the reviewers of **{request}**.
reply.reviewer.told.customer: I have passed that to the team that is looking at **{request}**.
reply.reviewer.none: I have not passed that on, because none of your requests here is with a reviewer.
reply.reviewer.none.customer: I have not passed that on, because none of your requests here is waiting for our team.
reply.reviewer.for_them: Is that for the reviewer? If it is not, please say it in other words.
reply.reviewer.for_them.customer: Is that for our team? If it is not, please say it in other words.
reply.reviewer.answer_or_change: Is that your answer to the reviewer, or a change to your request?
reply.reviewer.answer_or_change.customer: Is that your answer to our team, or a change to your request?

# Summaries and comparisons of documents.
reply.document.unread: I could not read {name}.
reply.document.summary: "The main sentences of **{name}**:"
reply.document.only_in: "Only in **{name}**:"
reply.document.more: and {count} more
reply.document.nothing: nothing
