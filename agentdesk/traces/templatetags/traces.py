from django import template

from agentdesk.traces.wording import as_cost, in_words

register = template.Library()
register.filter("duration", in_words)
register.filter("cost", as_cost)
