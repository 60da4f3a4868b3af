# Notes and warnings under a reply.
note.empty_question: The question is empty.
note.no_documents: There are no documents to search.
note.no_documents.customer: ""
note.not_mentioned: No document mentions {code}.
note.not_mentioned.customer: I found nothing that mentions {code}.
note.spelling: Read “{typed}” as “{meant}”.
note.one_too_old: "1 document was left out: last checked longer ago than the collection's greatest age."
note.one_too_old.customer: Something that may be out of date was left out.
note.several_too_old: "{count} documents were left out: last checked longer ago than the collection's greatest age."
note.several_too_old.customer: Some things that may be out of date were left out.
note.keywords_only: Only keywords were searched, so something may have been missed. Other words may find more.
note.not_reranked: The reranker is not working, so these passages were chosen without it.
note.not_reranked.customer: The search is not working fully just now, so something may have been missed.
note.no_model: The AI is not available just now. This reply was made without a model. If it does not help, try again later.
note.no_model.customer: I can only give simple answers just now. If this one does not help, try again later.
note.backup_model: The usual AI is not available just now, so another one answered instead.
note.backup_model.customer: ""
note.from_template: The AI is not available just now. The text comes from its template.
note.from_template.customer: ""
note.picked_by_form: The AI is not available just now. The values were picked out by their form.
note.picked_by_form.customer: The details were picked out of the text in a simple way, so please check them.
note.text_too_long: The text was too long for the model, which read only its start.
note.text_too_long.customer: The text was too long, so only its start was read.
note.false_citation: This answer cited a source that was never retrieved. That citation was removed.
note.false_quote: The cited passage does not say “{quote}”.
note.false_figure: The figure {figure} is not in the cited passage.
note.false_amount: "{amount} is not in the record of what was done. Go by the action cards."
note.false_amount.customer: "{amount} is not in the record of what was done. Go by the card of your request."
note.unfinished: An earlier run on the same record was not finished. Let it end, or have its changes undone, first.
note.unfinished.customer: An earlier request about this was not finished. Let it end, or ask a member of staff for help.
