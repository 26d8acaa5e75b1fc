"""Uses the official Python client as its users do, and prints what it saw as JSON.

Usage: client.py PAGE stdio COMMAND ARG... or client.py PAGE http|sse ADDRESS
"""

import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client


def transport(kind, address, *args):
    if kind == "stdio":
        return StdioServerParameters(command=address, args=args, env=dict(os.environ))
    return sse_client(address) if kind == "sse" else address


async def main(page, *server):
    progress = []

    async def note(_progress, _total, message):
        progress.append(message)

    async with Client(transport(*server)) as client:

        async def call(name, **values):
            return await client.call_tool(name, values, progress_callback=note)

        seen = {
            "protocol": client.protocol_version,
            "tools": [tool.name for tool in (await client.list_tools()).tools],
            "opened": (await call("browser_navigate", url=page)).content[0].text,
            "clicked": (await call("browser_click", target="Ring")).content[0].text,
            "refused": (await call("browser_click", target="e999")).is_error,
            "picture": (await call("browser_take_screenshot")).content[1].mime_type,
            "task": (await call("browser_agent", task="Ring again")).structured_content,
            "progress": progress,
        }
    print(json.dumps(seen))


asyncio.run(main(*sys.argv[1:]))
