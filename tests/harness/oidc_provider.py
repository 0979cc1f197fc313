"""Runs oidc-provider-mock, with the same options.

Its 0.3.4 is written against names that Authlib 1.10 has dropped, and cannot issue a code or sign
a token without them. They are put back here, for the provider's own process only.
"""

import flask
from authlib.oauth2 import OAuth2Request
from oidc_provider_mock.__main__ import run
from oidc_provider_mock._app import OpenIDCode, storage

if __name__ == "__main__":
    OAuth2Request.data = property(lambda request: request.payload.data)
    OAuth2Request.redirect_uri = property(lambda request: request.payload.redirect_uri)
    OpenIDCode.get_client_claims = lambda *_: {"iss": flask.request.host_url.rstrip("/")}
    OpenIDCode.resolve_client_private_key = lambda *_: storage.jwk.as_dict(is_private=True)
    run()
