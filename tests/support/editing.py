import lxml.html


def save_page(client, url, values, **options):
    """Open a page that edits something, and send these values in place of all that it shows."""
    shown = client.get(url).text
    baseline = lxml.html.fromstring(shown).xpath("//input[@name='baseline']/@value")[:1] if shown else []
    return client.post(url, {**values, "baseline": baseline}, **options)
