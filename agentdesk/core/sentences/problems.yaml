# When something cannot be done.
problem.our_fault: This cannot be done just now, because of a fault on our side.
problem.no_answer: The system that handles this is not answering. Try again in a few minutes.
problem.not_allowed: This is not allowed.
problem.switched_off: This is switched off for now.
problem.paused: This is paused for now, so try again later.
problem.no_access: You do not have access to this.
problem.broke: Something went wrong on our side, so this stopped here. Try again, or ask a member of staff for help.
problem.busy: The system that handles this is busy. Try again in a moment.
problem.busy_for: The system that handles this is busy. Try again in {seconds} seconds.
problem.not_on_file: This needs your “{field}”, which is not on file.
problem.filled_in_for_you: “{field}” is filled in for you, and cannot be changed.
problem.covers_too_much: This covers too much at once. Ask for {limit} or fewer.
problem.cannot_be_stored: Something in this cannot be stored. Try typing it again.
problem.no_ai: The AI is not available just now. Try again later.
problem.no_ai.customer: This cannot be done just now. Try again later.
problem.gone: This is no longer available.
problem.too_many_steps: This took too many steps, so it stopped here. Try asking for less at once.
problem.too_many_repeats: It would repeat {count} times, and the limit is {limit}.
problem.details_not_found: The details that are needed were not found in the text.
problem.nobody_to_take_over: Nobody can take over in this chat. Please reach a person another way.
problem.agent_deleted: This agent no longer exists. Start a new conversation.
problem.agent_deleted.customer: This chat is no longer available.
problem.agent_lost: You can no longer use the agent of this chat. Start a new conversation.
problem.agent_lost.customer: This chat is not available just now.
problem.agent_lost_midway: You can no longer use the agent of this chat. Ask a member of staff for access.
problem.agent_lost_midway.customer: This chat is not available just now, so this stopped here.
problem.documents_closed: You do not have access to the documents that this needs.
problem.no_such_document: There is no document called “{name}” that you may read.
problem.no_such_document.customer: I know of no document called “{name}”.
problem.several_documents: "Several documents are called “{name}”: {places}."
problem.several_documents.customer: Several documents are called “{name}”.
problem.no_such_conversation: There is no such conversation.
problem.no_such_run: There is no such run.
problem.no_such_run.customer: There is no such reply.
problem.no_such_request: This conversation has no such request.
problem.no_such_record: That does not lead to one record that you may see.
problem.record_closed: This conversation is about a record that you may no longer read. Start a new one.
problem.source_closed: This stopped, because it drew on something that you may no longer read. Ask again.
problem.question_closed: This question no longer waits for an answer.
problem.message_empty: Write a message first.
problem.message_too_long: A message can be {limit} characters at most. Attach longer text as a file.
problem.message_too_long.customer: A message can be {limit} characters at most. Please shorten it.
problem.feedback_too_long: Feedback can be {limit} characters at most.
problem.comment_too_long: A comment can be {limit} characters at most.
problem.no_such_source: This source does not exist, or you may not read it.
