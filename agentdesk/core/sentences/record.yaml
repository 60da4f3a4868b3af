# What the server adds to a reply, from its own record.
record.withheld: "This answer is withheld: it drew on something that you may not read."
record.withheld.customer: This answer is no longer available.
record.you_stopped: You stopped this.
record.undone: "Undone: {change}"
record.not_undone: "Not undone: {change}"
record.being_undone: What had been done is being undone, latest first. An undo may need your confirmation, or a review.
record.changes_stand: Some changes still stand. Have them seen to before you start this again.
record.start_again: You can start it again once the cause is dealt with, or ask a member of staff for help.
record.written_early: This was written before anything was done.
record.unchanged: Nothing was changed by this reply.
record.waits_in_form: "“{request}” still waits for you. To go ahead, submit its form: a message cannot confirm it."
record.waits_on_card: "“{request}” still waits for you. To go ahead, press Confirm on its card: a message cannot confirm it."
record.overclaimed: Not everything that this answer says was done has been done. Go by the record beside it.
record.weak: The documents gave little or nothing on this, so do not rely on this answer.
record.uncited: This answer cites no document.
record.invented: The answer cited a source that was not retrieved. That citation was removed.
record.cut_off: The answer was cut off at the model's length limit.
record.cut_off.customer: The answer was too long, so it was cut off.
record.left_out: The form leaves out “{field}”, because its amount or currency is not certain.
