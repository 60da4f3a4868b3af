"""A strict OAuth 2 provider: it checks PKCE and the client, and each refresh token works once."""

import base64
import hashlib
import itertools
from urllib.parse import urlencode


class Provider:
    def __init__(self, peer):
        self.url, self.lasts = peer.url, 3600
        self.codes, self.access, self.refresh = {}, set(), set()
        self.grants = []
        self._numbers = itertools.count(1)
        peer.answer = self._answer

    @property
    def client(self):
        return {
            "token_url": f"{self.url}/token",
            "client_id": "desk",
            "client_secret": "s3cret/+&",
            "scopes": ["a", "b"],
        }

    def _answer(self, request):
        if request.path == "/authorize":
            asked = {name: values[0] for name, values in request.query.items()}
            code = f"code-{next(self._numbers)}"
            self.codes[code] = (asked["code_challenge"], asked["redirect_uri"])
            return (
                302,
                b"",
                {"Location": f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"},
            )
        if request.path == "/token":
            return self._token(request, {name: values[0] for name, values in request.form.items()})
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        return (200, {"number": int(token.rpartition("-")[2]), "echo": token}) if token in self.access else (401, {})

    def _token(self, request, form):
        if request.headers["Authorization"] != f"Basic {base64.b64encode(b'desk:s3cret%2F%2B%26').decode()}":
            return 401, {"error": "invalid_client"}
        if form["grant_type"] == "authorization_code":
            challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
            if self.codes.pop(form["code"], None) != (challenge.decode().rstrip("="), form["redirect_uri"]):
                return 400, {"error": "invalid_grant"}
        elif form["grant_type"] == "refresh_token":
            if form["refresh_token"] not in self.refresh:
                return 400, {"error": "invalid_grant"}
            self.refresh.remove(form["refresh_token"])
        self.grants.append(form["grant_type"])
        number = len(self.grants)
        self.access.add(f"access-token-{number}")
        self.refresh.add(f"refresh-token-{number}")
        tokens = {"access_token": f"access-token-{number}", "refresh_token": f"refresh-token-{number}"}
        return 200, {**tokens, "expires_in": self.lasts}
