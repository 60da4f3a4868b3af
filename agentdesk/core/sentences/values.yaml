# Records that were looked up, and their values.
value.yes: "Yes"
value.no: "No"
value.none: "None"
value.yes_in_a_line: "yes"
value.no_in_a_line: "no"
value.none_in_a_line: "none"
value.and: "{first} and {last}"
value.or: "{first} or {last}"
value.date: "{day} {month} {year}"
value.month.1: Jan
value.month.2: Feb
value.month.3: Mar
value.month.4: Apr
value.month.5: May
value.month.6: Jun
value.month.7: Jul
value.month.8: Aug
value.month.9: Sep
value.month.10: Oct
value.month.11: Nov
value.month.12: Dec
table.field: Field
table.value: Value
table.status: "Status:"
table.empty: Nothing was found.
table.only_the_first: These are the first {shown} of {total}.
table.one_more_field: 1 more field
table.more_fields: "{count} more fields"
table.fields_left_out: "{count} more are not shown."
table.rows_left_out: And {count} more.
table.columns_left_out: "Not shown: {columns}."
