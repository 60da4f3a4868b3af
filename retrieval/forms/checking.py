"""Showing what a spec or a verb function refuses on the form that was filled in."""

from collections.abc import Callable

from django.forms import BaseForm
from pydantic import ValidationError

from agentdesk.core.errors import InvalidInput


def saved(form: BaseForm, save: Callable[[], object]) -> bool:
    """Run `save` if the form is valid. On a refusal, the form keeps what was typed and says why."""
    if not form.is_valid():
        return False
    try:
        save()
    except ValidationError as error:
        for problem in error.errors():
            field = next((str(part) for part in problem["loc"] if part in form.fields), None)
            message = problem["msg"].removeprefix("Value error, ").rstrip(".")
            form.add_error(field, f"{message[:1].upper()}{message[1:]}.")
    except InvalidInput as error:
        form.add_error(next((field for field in error.fields if field in form.fields), None), str(error))
    return not form.errors
