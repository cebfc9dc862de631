import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters


async def main(program: str, mode: str) -> None:
    server = StdioServerParameters(command=program, args=["mcp", "--no-launch"], env=dict(os.environ))
    async with Client(server, mode=mode) as client:
        tools = [tool.name for tool in (await client.list_tools()).tools]
        results = [await client.call_tool(tool, arguments) for tool, arguments in json.load(sys.stdin)]
        dumped = [result.model_dump(mode="json", by_alias=True) for result in results]
        json.dump({"revision": client.protocol_version, "tools": tools, "results": dumped}, sys.stdout)


asyncio.run(main(*sys.argv[1:]))
