import json
import os
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import dialogue
from dialogue.checking.expectations import stated

ROOT = Path(__file__).parent.parent
RESTAURANT = ROOT / "protocols" / "fatio" / "restaurant.txt"


def spec(text):
    return dialogue.loads("protocol sample\n" + dedent(text))


def example_setting(name):
    """The arguments of `referee` that a bundled protocol's examples have."""
    return stated(ROOT / "protocols" / name)


def example_options(name, folder):
    """The same for a command. The facts are written into the folder."""
    setting, options = example_setting(name), []
    for option, part in ("--set", "parameters"), ("--role", "roles"):
        options += [f"{option}={key}={value}" for key, value in setting.get(part, {}).items()]
    if "participants" in setting:
        options += ["--participants", ",".join(setting["participants"])]
    if "facts" in setting:
        (folder / "facts.json").write_text(json.dumps(setting["facts"]), encoding="utf-8")
        options += ["--facts", folder / "facts.json"]
    return options


def move(locution, speaker, **fields):
    return {"speaker": speaker, "locution": locution, **fields}


def play(referee, *moves):
    """Submits moves that must all be legal."""
    for each in moves:
        verdict = referee.submit(each)
        assert verdict.ok and not verdict.rule, verdict
    return referee


def command(*arguments, stdin=b"", cwd=ROOT, **environment):
    """Runs the program in its own process. Returns its exit code, output and errors."""
    arguments, stdin = list(map(str, arguments)), stdin if isinstance(stdin, bytes) else stdin.encode()
    if environment or sys.platform != "linux":
        env = os.environ | {"PYTHONPATH": str(ROOT)} | environment
        line = [sys.executable, "-m", "dialogue", *arguments]
        done = subprocess.run(line, input=stdin, capture_output=True, cwd=cwd, env=env)
        code, *streams = done.returncode, done.stdout, done.stderr
    else:
        from tests import launcher

        code, *streams = launcher.run(arguments, stdin, cwd)
    out, err = (stream.decode().replace("\r\n", "\n") for stream in streams)
    assert "Traceback" not in err, err
    return code, out, err
