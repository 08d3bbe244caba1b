import asyncio
import sys
import threading

from mcp import Client, StdioServerParameters

from dialogue.hosts.mcp import server
from tests.helpers import ROOT


def call(target, tool, **arguments):
    async def main():
        async with Client(target) as client:
            return await client.call_tool(tool, arguments)

    return asyncio.run(main())


def test_a_client_is_refereed_checks_and_verifies_over_standard_input():
    arguments = ["-m", "dialogue", "mcp", "--root", "protocols"]

    async def main():
        async with Client(StdioServerParameters(command=sys.executable, args=arguments, cwd=ROOT)) as client:

            async def ask(tool, **arguments):
                return (await client.call_tool(tool, arguments)).structured_content

            at = {"conversation": (await ask("start_conversation", protocol="fatio"))["id"]}
            refused = await ask("submit_move", **at, speaker="a", move={"locution": "retract", "claim": "r"})
            assert (refused["ok"], refused["rule"]) == (False, "CR6")
            assert (await ask("submit_move", **at, speaker="a", move={"locution": "assert", "claim": "r"}))[
                "ok"
            ]
            assert "question(b, a, r" in (await ask("legal_moves", **at, agent="b"))["briefing"]
            assert len((await ask("conversation_state", **at, agent="b"))["moves"]) == 1
            report = await ask("check", protocol="fatio", files=["fatio/breaks-CR3.txt"])
            assert (report["ok"], report["violations"][0]["rule"]) == (False, "CR3")
            (found,) = (await ask("verify", protocol="fatio", only=["terminates"]))["properties"]
            assert (found["verdict"], len(found["trace"])) == ("violated", 2)

    asyncio.run(main())


def test_no_file_outside_the_root_is_read(tmp_path, write):
    (root := tmp_path / "root").mkdir()
    outside = write("outside.dlg", "protocol outside\nlocution classified\n")
    write("root/inside.dlg", "protocol inside\nlocution wave\n")
    write("root/child.dlg", "protocol child extends inside\n")
    write("root/climbs.dlg", 'protocol climbs extends "../outside.dlg"\n')
    (root / "link.dlg").symlink_to(outside)
    assert "wave" in call(server(root), "show_protocol", protocol="child.dlg").content[0].text
    for name in ("../outside.dlg", str(outside), "link.dlg", "climbs.dlg", "-", "a\0b"):
        result = call(server(root), "show_protocol", protocol=name)
        assert result.is_error and "classified" not in str(result)
    assert "no file" in call(server(root), "check", protocol="fatio", files=["link.dlg"]).content[0].text
    assert "--root" in call(server(), "check", protocol="fatio", files=["README.md"]).content[0].text


def test_cancelling_verify_stops_its_work():
    """Left alone, this instance takes far longer than the test waits."""

    def workers():
        return {
            thread
            for thread in threading.enumerate()
            if thread.name == "dialogue verify" and thread.is_alive()
        }

    async def main():
        earlier = workers()
        async with Client(server()) as client:
            arguments = {"protocol": "fatio", "sizes": {"Agent": 8, "Claim": 8}, "timeout": 120}
            request = asyncio.create_task(client.call_tool("verify", arguments))
            while not (started := workers() - earlier):
                assert not request.done()
                await asyncio.sleep(0.01)
            request.cancel()
            (worker,) = started
            await asyncio.to_thread(worker.join, 10)
            assert not worker.is_alive()
            assert not (await client.call_tool("list_protocols", {})).is_error

    asyncio.run(main())
