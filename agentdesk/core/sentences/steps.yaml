# The steps of a plan, and what became of them.
step.title.search: Search the documents
step.title.read: Read a document
step.title.read_named: Read {name}
step.title.compute: Work it out
step.title.require: Check a condition
step.title.compose: Write a text
step.title.extract: Pick out the details
step.title.ask: Ask you
step.title.hand_over: Hand over to a person
step.title.manage: See to an earlier request
step.title.preview: Check what a change would do
step.title.answer: Answer
step.title.reply: Reply
step.title.withdraw: Withdraw
step.title.undo: Undo
step.title.repeated: "{title} ({number} of {total})"
step.playbook_started: Run the playbook “{name}”.
step.playbook_started.customer: Start “{name}”.
step.waits_for_earlier: It waits for the earlier change to the same record.
step.waits_for_busy: It waits for a system that is busy.
step.waits_for_ever: It waits for a step that never ends.
step.will_try_again: The system that handles this is not available. It will be tried again.
step.failed: “{title}” did not succeed.
step.condition_failed: A condition for going on was not met.
step.after_a_failure: Not started, because an earlier step did not succeed.
step.after_an_edit: "Not started: an earlier step was edited."
step.edited: "A reviewer edited it to: {request}"
step.edited.customer: "Our team changed it to: {request}"
step.not_undone: The undo was not carried out.
step.just_turned_down: A person has just turned this down, so it is not proposed again.
step.already_proposed: This very change was already proposed for this request, so it is not made twice.
step.withdrawn: The request is withdrawn. It was not carried out.
step.withdrawn_after_failure: Another step did not succeed, so this request was withdrawn.
step.withdrawn_after_error: The work stopped early, so this request was withdrawn.
step.withdrawn_after_stop: You stopped the work, so this request was withdrawn.
step.form_closed: The form is closed. It will not be carried out.
step.reviewers_told: The reviewers have the message.
step.reviewers_told.customer: Our team has the message.
