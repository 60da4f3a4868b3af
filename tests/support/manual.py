"""The examples in the manual."""

import re

from tests.support.stack import CHECKOUT


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", (CHECKOUT / page).read_text(), re.DOTALL | re.MULTILINE)
    assert found
    return found
