"""What a company's backend has signed about a customer."""

import re
import time
from typing import Annotated, Any

from joserfc import jws
from joserfc.errors import JoseError
from joserfc.jwk import OctKey
from pydantic import BaseModel, Field, JsonValue, StrictFloat, StrictInt, StrictStr, ValidationError

from agentdesk.chat.embedded.embeds import Site
from agentdesk.core.errors import Unauthorized
from agentdesk.core.values import clean

NOT_SIGNED = "The assertion is not signed, by HS256, with a current secret of an embed of that name."
LONGEST = 8192
_JWT = re.compile(r"[\w=-]+\.[\w=-]+\.[\w=-]*", re.ASCII)
_CLOCK_DIFFERENCE = 60
_NOT_SECONDS = 10**11
_HS256 = jws.JWSRegistry(algorithms=["HS256"], strict_check_header=False)


class Claims(BaseModel):
    sub: Annotated[StrictStr, Field(min_length=1, max_length=255, pattern=r"^[^\x00]*[^\x00\s][^\x00]*$")] | StrictInt
    aud: str | list[str]
    exp: StrictFloat
    nbf: StrictFloat = 0
    name: str | None = None
    email: str | None = None
    attributes: dict[str, JsonValue] | None = None


def check_form(assertion: Any) -> None:
    if not isinstance(assertion, str) or not _JWT.fullmatch(assertion.strip()):
        raise Unauthorized("The assertion is no JWT. Send the bare token, with no JSON, HTML or quotes around it.")
    if len(assertion) > LONGEST:
        raise Unauthorized(f"An assertion can be {LONGEST:,} characters at most.")


def verify(site: Site, assertion: str) -> tuple[Claims, str]:
    """Its claims, and the secret that signed it. Only someone who holds that learns what else is wrong with it."""
    payload, key = _signed_payload(site, assertion)
    try:
        claims = Claims.model_validate_json(payload)
    except ValidationError as error:
        [first, *_] = error.errors()
        raise Unauthorized(f"The assertion's `{(first['loc'] or ['payload'])[0]}` is wrong: {first['msg']}.") from None
    now = time.time()
    if site.row.name not in ([claims.aud] if isinstance(claims.aud, str) else claims.aud):
        raise Unauthorized(f"The assertion's `aud` must be {site.row.name}.")
    if claims.exp <= now:
        raise Unauthorized("The assertion has expired.")
    if not claims.exp < _NOT_SECONDS:
        raise Unauthorized("The assertion's `exp` must be in seconds since 1970, not milliseconds.")
    if not claims.nbf <= now + _CLOCK_DIFFERENCE:
        raise Unauthorized("The assertion is not valid yet.")
    if len(str(claims.sub)) > 255 or clean(claims.attributes) != claims.attributes:
        raise Unauthorized("The assertion's `sub` or `attributes` hold a value that cannot be stored exactly.")
    return claims, key


def _signed_payload(site: Site, assertion: str) -> tuple[bytes, str]:
    for key in site.keys:
        try:
            return jws.deserialize_compact(assertion.strip(), OctKey.import_key(key), registry=_HS256).payload, key
        except (JoseError, ValueError, TypeError):
            continue
    raise Unauthorized(NOT_SIGNED)
