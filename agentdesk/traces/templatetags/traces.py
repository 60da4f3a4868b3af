from django import template

from agentdesk.traces.charts import in_words

register = template.Library()
register.filter("duration", in_words)
