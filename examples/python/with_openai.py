"""The openai SDK, on /responses."""

import json

from openai import OpenAI
from openai.types.responses import Response
from pydantic import TypeAdapter
from team import MODEL, REQUEST, STREAM, TEAM, Member

MAX_TURNS = 5


def respond(client: OpenAI, **request) -> Response:
    if not STREAM:
        return client.responses.create(**request)
    with client.responses.stream(**request) as stream:
        for event in stream:
            if event.type == "response.output_text.delta":
                print(event.delta, end="", flush=True)
        return stream.get_final_response()


def ask(member: Member, text: str) -> str:
    client = OpenAI(**member.endpoint)
    tool = {
        "type": "function",
        "name": member.tool.__name__,
        "description": member.tool.__doc__,
        "parameters": TypeAdapter(member.tool).json_schema(),
    }
    request = {"model": MODEL, "instructions": member.instructions, "tools": [tool]}
    response = respond(client, **request, input=text)
    for _ in range(MAX_TURNS):
        results = [
            {
                "type": "function_call_output",
                "call_id": item.call_id,
                "output": member.tool(**json.loads(item.arguments)),
            }
            for item in response.output
            if item.type == "function_call"
        ]
        if not results:
            return response.output_text
        response = respond(client, **request, input=results, previous_response_id=response.id)
    raise RuntimeError(f"The {member.name} did not finish.")


report = REQUEST
for member in TEAM:
    report = ask(member, report)
print(f"\nResult: {report}")
