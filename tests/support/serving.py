"""A real `forestep serve` for a shop, whose model is the mock server and whose refunds go to a file."""

import os
import re
import time
from contextlib import contextmanager

import httpx2
import openai

from tests.support.processes import Program
from tests.support.server import call, says
from tests.support.streams import streamed

TOOLS = '''
import time
from pathlib import Path

from forestep import tool

HERE = Path(__file__).parent


@tool(read_only=True)
def find(order: int) -> str:
    """Look up an order."""
    return f"order {order} is paid"


def refund(order: int) -> str:
    """Refund an order."""
    with open(HERE / "refunds", "a") as file:
        print(order, file=file)
    while (HERE / "slow").exists():
        time.sleep(0.01)
    return f"order {order} is refunded"
'''


def make_shop(folder, tools="shop.py"):
    (folder / "shop.py").write_text(TOOLS)
    (folder / "shop.yaml").write_text(f"model: openai:m\nstrategy: act\ntools: [{tools}]\n")
    return folder / "shop.yaml"


def refunds(file):
    ledger = file.with_name("refunds")
    return ledger.read_text().split() if ledger.exists() else []


def clerk(request):
    """For "find 7" or "refund 7 8", calls that tool once for each order in turn, then repeats the last result."""
    messages = request["messages"]
    asked = max(place for place, message in enumerate(messages) if message["role"] == "user")
    name, orders = re.findall(r"(find|refund)((?: \d+)+)", messages[asked]["content"])[-1]
    results = [message["content"] for message in messages[asked:] if message["role"] == "tool"]
    left = orders.split()[len(results) :]
    reply = says(None, call(name, {"order": int(left[0])})) if left else says(results[-1])
    return streamed(reply) if request.get("stream") else reply


def bearing(token):
    return {"authorization": f"Bearer {token}"} if token else {}


class Served:
    def __init__(self, process, origin, token, approver_token):
        self.process = process
        self.origin = origin
        self.http = httpx2.Client(base_url=origin, trust_env=False, timeout=30)
        self.openai = openai.OpenAI(base_url=f"{origin}/v1", api_key=token or "none", http_client=self.http)
        self.as_approver = bearing(approver_token)

    def ask(self, question, **options):
        messages = [{"role": "user", "content": question}]
        return self.openai.chat.completions.create(model="shop", messages=messages, **options)

    def waiting(self):
        return self.http.get("/v1/pauses", headers=self.as_approver).json()["data"]

    def decide(self, pause, verdict="approve", **body):
        return self.http.post(f"/v1/pauses/{pause['id']}/{verdict}", json=body, headers=self.as_approver)


@contextmanager
def serving(file, *flags, token="", approver_token="", **variables):
    variables = os.environ | {"FORESTEP_TOKEN": token, "FORESTEP_APPROVER_TOKEN": approver_token} | variables
    with Program("forestep", "serve", file, "--port", "0", *flags, env=variables, cwd=file.parent) as process:
        while not (address := re.search(r"(http://\S+)/v1", process.stdout)):
            assert process.poll() is None, process.stderr
            time.sleep(0.01)
        served = Served(process, address[1], token, approver_token)
        with served.http:
            yield served
