from typing import Any

from django import template
from django.urls import reverse

from agentdesk.admin.marking import with_code
from agentdesk.admin.pages import all_pages

register = template.Library()
register.filter("with_code", with_code)


@register.simple_tag(takes_context=True)
def admin_tabs(context: Any) -> list[dict[str, Any]]:
    tabs = {"Overview": reverse("admin:home")}
    for page in all_pages().values():
        if page.has_tab:
            tabs[page.title] = page.url
        if page.section.key == "tools":
            tabs["Grants"] = reverse("admin:grants")
    tabs |= {"Try the gate": reverse("admin:trial"), "Stops": reverse("admin:stops"), "File": reverse("admin:file")}
    here = max((url for url in tabs.values() if context["request"].path.startswith(url)), key=len)
    return [{"title": title, "url": url, "is_current": url == here} for title, url in tabs.items()]
