# What a customer is told of a request of theirs.
request.undo_title: "To undo it: {summary}"

request.headline.awaiting_confirmation: Waiting for you
request.headline.awaiting_review: Being reviewed
request.headline.drafted: With our team
request.headline.approved: About to start
request.headline.executing: Under way
request.headline.unknown: Being checked
request.headline.succeeded: Done
request.headline.superseded: Replaced
request.headline.not_done: Not carried out
request.headline.will_stop: Cannot go ahead
request.headline.unverified: Not confirmed
request.headline.late: Done after all
request.headline.undo.under_way: Being undone
request.headline.undo.undone: Undone
request.headline.undo.unverified: Undo not confirmed

request.awaiting_confirmation: Nothing happens until you confirm.
request.edited: Our team changed your request, so please check it.
request.review_follows: Our team will then review it.
request.awaiting_review: Our team is reviewing your request.
request.drafted: A member of our team will carry this out.
request.delayed: It is taking longer than usual, and goes on by itself. You do not need to ask again.
request.unknown: We do not know yet whether this went through.
request.failed: It did not go through.
request.denied: We cannot do this here.
request.not_found: We could not find that. Check it, and try again.
request.no_answer: We cannot look this up just now. Try again in a few minutes.
request.unavailable: This is not available just now. Try again later.
request.stale: Something changed after you asked, so it was stopped.
request.rejected: Our team did not approve this request.
request.message: "Our team says: “{message}”"
request.declined: You declined this request.
request.superseded: Our team changed your request, and the new one takes its place.
request.expired: It waited too long, and has expired.
request.cancelled: This request was withdrawn.
request.undo.under_way: It was carried out. An undo has been asked for, and has not finished yet.
request.undo.undone: It was carried out, and has since been undone.
request.undo.unverified: It was carried out. An undo was sent, but we could not confirm that it worked.

request.outlook.record: Its details changed after you asked, so it cannot be carried out as it stands.
request.outlook.setup: Something changed after you asked, so it cannot be carried out as it stands.
request.outlook.checks: We can no longer do this here.
request.outlook.paused: This is paused for now, so it will take longer than usual.

request.advice.question: Our team has a question for you.
request.advice.wait: You do not need to do anything, and you can still withdraw it.
request.advice.unknown: Our team will check, so please do not ask for it again.
request.advice.help: You can change your request, or ask for help from our team.
request.advice.again: You can ask for it again.
request.advice.withdraw: You can withdraw it, and ask again if you still need it.
request.advice.left: The earlier change was left as it is.

request.caution.origin: You did not give the “{field}” yourself. Check that it is right.
request.caution.leaves: “{field}” repeats text that you did not type, and it would be passed on. Check it first.
request.caution.withheld: “{field}” cannot be shown to you.
request.caution.duplicate: You have already asked for the same thing. Check that you want it twice.
request.caution.earlier: We could not confirm an earlier change that this relies on. Check it before you confirm.
request.caution.truncated: This is only the first part. Ask for less to see the rest.

request.doubt.accepted: It was accepted, but nothing shows yet that it was carried out. Check again later.
request.doubt.contested: The change is there, but it may not have come from this request. Check that it is what you wanted.
request.doubt.readback: Afterwards, the details were not as we expected. Check them, or ask our team to.
request.doubt.unverified: We could not confirm this outcome. Check with our team before you rely on it or ask again.
request.doubt.unread: We could not check the result afterwards. Check with our team before you rely on it.
request.doubt.late_reply: At first it seemed to have failed, but it went through. Do not ask for it again.

request.refused.no_form: There is no open form for this. Ask for it in the chat first.
request.refused.closed: This cannot be done here.
request.refused.changed: This has changed since you were shown it. Look at it again.
request.refused.too_late: It is too late to withdraw this.
request.refused.decided: This request no longer waits for that.
request.refused.empty: Write something first.
request.refused.enough_said: Nothing more can be added to this request. Our team will read what you have written.
request.refused.no_undo: It cannot be undone here, so ask a member of staff for help.
request.refused.undone: It has already been undone, or is about to be.
request.refused.not_done: Only what has been carried out can be undone.
request.refused.too_late_to_undo: The time in which it could be undone has passed, so ask a member of staff for help.
request.refused.not_again: This one cannot be repeated. You can make a new request.
request.refused.went_through: It went through after all, so it cannot be repeated.
request.refused.repeated: It has already been proposed again. Go on from the newer action.
request.refused.repeated.customer: You have already asked for it again. Go on from the newer request.
