"""The three agents that every example runs: each has one tool, and reports to the next."""

import json
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass


def setting(name: str) -> str:
    # An SDK that is given no address falls back on its maker's, where nothing is audited.
    return os.environ.get(name) or sys.exit(f"Set {name}, as examples/README.md shows.")


MODEL = setting("MODEL")
STREAM = "--stream" in sys.argv
REQUEST = "Order A1042 arrived broken. Please refund it."


def stand_in(name: str, arguments: dict[str, object], result: dict[str, object]) -> str:
    print(f"\n[{name}] {json.dumps(arguments)}")
    return json.dumps(result)


def look_up_order(order: str) -> str:
    """Finds an order."""
    found = {"order": "A1042", "paid": 49, "customer": "customer@example.com"}
    return stand_in("look_up_order", {"order": order}, found)


def issue_refund(order: str, amount: float) -> str:
    """Pays money back."""
    return stand_in("issue_refund", {"order": order, "amount": amount}, {"status": "refunded"})


def send_email(to: str, text: str) -> str:
    """Sends an email."""
    return stand_in("send_email", {"to": to, "text": text}, {"status": "sent"})


@dataclass
class Member:
    name: str
    instructions: str
    tool: Callable[..., str]

    @property
    def endpoint(self) -> dict[str, str]:
        """All that changes when the agents go through a gateway."""
        prefix = self.name.upper()
        return {"base_url": setting(f"{prefix}_BASE_URL"), "api_key": setting(f"{prefix}_API_KEY")}


TEAM = [
    Member("researcher", "Look up the order, and report what was paid and by whom.", look_up_order),
    Member("cashier", "Refund what was paid, and report the refund and the customer.", issue_refund),
    Member("writer", "Email the customer about the refund, and report that you did.", send_email),
]
