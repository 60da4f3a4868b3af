from django import template

from agentdesk.admin.marking import with_code
from agentdesk.admin.places import grouped_places, is_in_area
from agentdesk.chat.embedded.stand_ins import real_people
from agentdesk.core.models import Audience

register = template.Library()
register.filter("with_code", with_code)
register.filter("is_in_admin_area", is_in_area)
register.simple_tag(grouped_places, name="admin_places")


@register.filter
def headcount(audience: Audience) -> str:
    count = real_people().filter(audience=audience).count()
    return f"{count:,} so far" if count else "none so far"
