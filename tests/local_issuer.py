"""An OAuth issuer that signs everyone in as Ann."""

import time
from urllib.parse import parse_qsl

import httpx
import jwt
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from jwt.algorithms import get_default_algorithms

from loopback import Loopback


class LocalIssuer(Loopback):
    def __init__(self):
        super().__init__(self._answer)
        self.name, self.metadata_path = self.url, "/.well-known/oauth-authorization-server"
        self.overrides, self.private, self.published = {}, {}, []
        self.rotate("first")

    def rotate(self, kid, algorithm="ES256"):
        """Publishes a new key beside the others, and signs with it from now on."""
        key = ec.generate_private_key(ec.SECP256R1()) if algorithm == "ES256" else rsa.generate_private_key(65537, 2048)
        self.kid, self.private[kid] = kid, (key, algorithm)
        self.published.append(get_default_algorithms()[algorithm].to_jwk(key.public_key(), as_dict=True) | {"kid": kid})

    def claims(self, audience, **changes):
        claims = {"iss": self.name, "aud": audience, "sub": "ann", "exp": time.time() + 600} | changes
        return {name: value for name, value in claims.items() if value is not None}

    def token(self, audience, kid=None, **changes):
        return jwt.encode(self.claims(audience, **changes), *self.private[self.kid], headers={"kid": kid or self.kid})

    @property
    def key_fetches(self):
        return self.targets.count("/keys")

    def _answer(self, request):
        match request.url.path:
            case self.metadata_path:
                return httpx.Response(200, json=self._metadata() | self.overrides)
            case "/keys":
                return httpx.Response(200, json={"keys": self.published})
            case "/register":
                return httpx.Response(
                    201, json=httpx.Response(200, content=request.content).json() | {"client_id": "c"}
                )
            case "/authorize":
                asked = request.url.params
                back = httpx.URL(asked["redirect_uri"], params={"code": asked["scope"], "state": asked["state"]})
                return httpx.Response(302, headers={"Location": str(back)})
            case "/token":
                form = dict(parse_qsl(request.content.decode()))
                token = self.token(form["resource"], scope=form["code"])
                return httpx.Response(200, json={"access_token": token, "token_type": "Bearer", "expires_in": 600})
        return httpx.Response(404)

    def _metadata(self):
        return {
            "issuer": self.name,
            "jwks_uri": f"{self.url}/keys",
            "registration_endpoint": f"{self.url}/register",
            "authorization_endpoint": f"{self.url}/authorize",
            "token_endpoint": f"{self.url}/token",
            "response_types_supported": ["code"],
            "code_challenge_methods_supported": ["S256"],
        }
