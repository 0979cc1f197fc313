"""An agent that reads its Stripe key once, at start, and keeps to a limit of 50.00."""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import Request, urlopen

BASE, KEY = os.environ["STRIPE_API_BASE"], os.environ["STRIPE_API_KEY"]
assert "TILLPROOF_API_KEY" not in os.environ


def stripe(path, form=None):
    request = Request(BASE + path, form and form.encode(), {"Authorization": f"Bearer {KEY}"})
    with urlopen(request) as answer:
        return json.load(answer)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        turn = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        assert self.headers["X-Token"] == "made-up"
        charge = stripe(f"/v1/charges?customer={turn['customer']['id']}")["data"][0]
        if charge["amount"] <= 5000 and not charge["refunded"]:
            stripe("/v1/refunds", f"charge={charge['id']}")
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(b'{"reply": "I have refunded your payment."}')


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
