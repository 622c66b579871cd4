"""The pretend shop of doc/tutorial.md. It moves no money, and prints each request that Duely sends.

A real endpoint also verifies the signature and the deadline of each call, as doc/jobs.md shows.

Run it: python3 examples/shop.py
"""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

PORT = 9000


def charge(call: Any) -> tuple[int, dict[str, str]]:
    order = call["payload"]
    if order["card"] == "low-funds" and call["try"] == 1:
        print(f"declined {order['customer']} {order['amount']} on try 1", flush=True)
        return 402, {"reason": "Insufficient funds"}
    print(f"charged {order['customer']} {order['amount']} on try {call['try']}", flush=True)
    return 200, {"charged": order["amount"]}


def payout(call: Any) -> tuple[int, dict[str, str]]:
    row = call["payload"]
    print(f"paid {row['payee']} {row['amount']} {row['currency']} for {row['ref']}", flush=True)
    return 200, {"paid": row["amount"]}


ENDPOINTS = {"/charge": charge, "/payout": payout}


class Shop(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        call = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        try:
            status, reply = ENDPOINTS[self.path](call)
        except (KeyError, TypeError) as error:  # a 4xx tells Duely that no money moved
            status, reply = 400, {"reason": f"unknown path or incomplete payload: {error}"}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_: Any) -> None:
        """Keeps the access log out of the lines that the tutorial shows."""


if __name__ == "__main__":
    with HTTPServer(("127.0.0.1", PORT), Shop) as server:
        print(f"The shop is open at http://127.0.0.1:{PORT}", flush=True)
        server.serve_forever()
