# Forms and their hints.
form.optional: "{label} (optional)"
form.hint.whole_units: In whole units, like {example}.
form.hint.lines: One on each line.
form.hint.json: Written as JSON.
form.hint.empty_is_none: Left empty, it is set to none.
form.hint.fill_first: "First fill in: {fields}."
form.hint.no_choices: There is nothing to choose from.
form.hint.no_list: There is no list to choose from, but you can type it in.
form.json_box: As JSON
form.still_to_fill: "Still to fill in: {fields}."
form.pick_is_gone: Something that you picked is no longer on its list. Check the form again.
form.changed: Nothing is sent yet, because the currency or the steps of this form have changed. Check it, and submit again.
form.record_unread: The record cannot be read just now. Try again.
form.withheld: "This form is withheld: it was filled in from something that you may no longer read."
form.not_found: There is no such form.
form.dismissed: You dismissed this form.
form.closed_by_message: This form was closed by a later message.
form.not_submitted: That form has not been submitted.
form.already_submitted: This form has already been submitted.

# What is wrong with a field.
form.error.choose: Choose from the list.
form.error.number: Enter a number.
form.error.whole_number: Enter a whole number.
form.error.json: Enter a valid JSON.
form.error.null_character: Null characters are not allowed.
form.error.amount: Write an amount like {example}.
form.error.other_currency: This amount must be in {currency}. Nothing is converted.
form.error.separator: That separator could mark thousands or decimals.
field.name.this_one: That
field.name.whole_form: The request
field.name.item: item {number}
field.required: "{field} is required."
field.empty: "{field} must not be empty."
field.kind: "{field} must be {kind}."
field.kind.string: text
field.kind.integer: a whole number
field.kind.number: a number
field.kind.boolean: "true or false"
field.kind.array: a list
field.kind.object: an object
field.kind.null: empty
field.not_a_date: "{field} must be a date, like 2026-03-31."
field.not_a_time: "{field} must be a date and time, like 2026-03-31T14:30:00Z."
field.not_an_email: "{field} must be an email address."
field.not_a_link: "{field} must be a full address, like https://example.com/page."
field.not_in_format: "{field} must be a valid {format}."
field.at_least: "{field} must be at least {limit}."
field.at_most: "{field} must be at most {limit}."
field.more_than: "{field} must be more than {limit}."
field.less_than: "{field} must be less than {limit}."
field.multiple_of: "{field} must be a multiple of {limit}."
field.too_short: "{field} must have at least {limit} characters."
field.too_long: "{field} must have at most {limit} characters."
field.too_few: "{field} must have at least {limit} items."
field.too_many: "{field} must have at most {limit} items."
field.repeats: "{field} must not repeat an item."
field.only_value: "{field} must be {allowed}."
field.one_of: "{field} must be one of: {allowed}."
field.look_like: "{field} must look like {example}."
field.wrong_form: "{field} is not in the right form. Check it for a slip."
field.no_allowed_form: "{field} is not in any of the allowed forms."
field.extra_part: "{field} has a field that is not allowed."
field.not_wanted: "{field} cannot be given here."
field.too_deep: "{field} is nested too deeply."
field.bad_character: "{field} holds a character that cannot be stored."
field.bad_number: "{field} is not a number that can be used."
field.not_whole: "{field} must be a whole number."
field.too_many_digits: "{field} has more digits than can be sent exactly."
field.too_many_decimals: "{field} has more decimals than {currency}, which has {places}."
field.no_decimals: "{field} has more decimals than {currency}, which has none."
field.not_an_amount: "{field} must be an amount in plain digits, with a dot before any decimals."
field.currency_unsure: "{field} could be in {currencies}, so it cannot be sent. Ask a member of staff for help."
