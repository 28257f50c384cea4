"""The MCP server of the `terminal` package."""

import os
import platform
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from artemis_builtins.terminal.boundary import declared_commands, declared_folder
from artemis_builtins.terminal.process import Ended, Output, execute
from artemis_hookspecs import CallError, InputError, Receipt
from artemis_hookspecs.toolkit import Refused, ToolServer, attach

MEGABYTE = 2**20
MAX_TEXT_BYTES = MEGABYTE
MAX_QUOTED_CHARACTERS = 1000


def run(
    command: str,
    args: Sequence[str] = (),
    cwd: str = ".",
    env: Mapping[str, str] | None = None,
    stdin: str = "",
    encoding: str = "utf-8",
    timeout_seconds: float = 60,
    expect_exit: int | Sequence[int] = 0,
) -> Receipt:
    try:
        base = declared_folder(os.environ["ARTEMIS_TERMINAL_CWD"])
        commands = declared_commands(os.environ["ARTEMIS_TERMINAL_COMMANDS"])
    except InputError as error:
        raise Refused("bad_setting", str(error)) from None
    folder = _working_folder(base, cwd)
    argv = [_program(commands, command, base), *args]
    limit = max(0, int(float(os.environ["ARTEMIS_TERMINAL_MEGABYTES"]) * MEGABYTE))
    try:
        typed = stdin.encode(encoding)
    except (LookupError, ValueError):
        raise Refused("bad_encoding", f"'{encoding}' is unknown or cannot hold `stdin`") from None
    try:
        ended = execute(argv, folder, _environment(env or {}), typed, timeout_seconds, limit)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise Refused("cannot_start", f"cannot start {argv[0]}: {cause}") from None
    where = {"command": command, "program": argv[0], "host": platform.node(), "cwd": str(folder)}
    expected = expect_exit if isinstance(expect_exit, Sequence) else [expect_exit]
    return _receipt(ended, where, encoding, expected)


def _working_folder(base: Path, cwd: str) -> Path:
    if not base.is_dir():
        raise Refused("bad_setting", f"packages.terminal.cwd, {base}, is not a folder; create it")
    try:
        folder = Path(os.path.realpath(base / cwd, strict=True))
    except (OSError, ValueError):
        raise Refused("not_found", f"there is no folder '{cwd}' in {base}") from None
    if not folder.is_relative_to(base):
        raise Refused("outside_folder", f"'{cwd}' leads outside the working folder {base}")
    return folder


def _program(commands: Mapping[str, str], command: str, base: Path) -> str:
    if command not in commands:
        raise Refused(
            "command_not_declared",
            f"'{command}' is not among packages.terminal.commands ({', '.join(commands)}); "
            "there is no shell, so arguments go in `args`",
        )
    declared = commands[command]
    is_path = Path(declared).name != declared
    program = shutil.which(str(base / declared) if is_path else declared)
    if program is None:
        where = f"an executable file, seen from {base}" if is_path else "on PATH"
        raise Refused("command_not_found", f"'{declared}' is not {where}")
    if sys.platform == "win32" and program.lower().endswith((".bat", ".cmd")):
        raise Refused("needs_shell", f"Windows would pass the arguments of {program} to a shell")
    return str(Path(program).absolute())


def _environment(extra: Mapping[str, str]) -> dict[str, str]:
    allowed = os.environ.get("ARTEMIS_TERMINAL_VARIABLES", "*").replace(",", " ").split()
    for name in extra:
        if name not in allowed and "*" not in allowed:
            raise Refused("variable_not_allowed", f"{name} is not in packages.terminal.variables")
        if name.upper() == "PATH" or name.startswith(("LD_", "DYLD_")):
            raise Refused("variable_not_allowed", f"{name} would change which programs run")
    inherited = {name: text for name, text in os.environ.items() if not name.startswith("ARTEMIS_")}
    return inherited | dict(extra)


def _text(output: Output, encoding: str, *, cut_off: bool) -> str:
    text = output.content.decode(encoding, "backslashreplace")
    # An unfinished line could end in the first half of a secret, which the host cannot mask.
    return text[: text.rfind("\n") + 1] if cut_off else text


def _receipt(
    ended: Ended, where: Mapping[str, str], encoding: str, expected: Sequence[int]
) -> Receipt:
    stopped = ended.exit_code is None
    facts = {**where, "exit_code": ended.exit_code, "duration_seconds": round(ended.seconds, 3)}
    data: dict[str, Any] = dict(facts)
    logs = []
    for stream, output in (("stdout", ended.stdout), ("stderr", ended.stderr)):
        cut_off = stopped or output.overflowed
        text = _text(output, encoding, cut_off=cut_off)
        # Long output is left out, not shortened: a check on part of it could pass wrongly.
        data[stream] = None if output.overflowed or len(output.content) > MAX_TEXT_BYTES else text
        if output.overflowed:
            text += "[the rest is over packages.terminal.max_megabytes and was dropped]\n"
        if text or stream == "stdout":
            # Always UTF-8, the form in which the host looks for secrets.
            about = facts | {"complete": not cut_off}
            log = attach(text.encode(), f"{stream}.log", "text/plain", kind="log", metadata=about)
            logs.append(log)

    command = where["command"]
    if stopped:
        summary = f"{command} was stopped after {ended.seconds:.1f} s"
        error = CallError("timeout", f"{summary}; raise `timeout_seconds` if it needs longer")
        return Receipt("unknown", False, "possible", summary, data, error, tuple(logs))
    summary = f"{command} exited with {ended.exit_code}"
    if ended.exit_code in expected:
        return Receipt("completed", False, "possible", summary, data, None, tuple(logs))
    message = f"{summary}, not {' or '.join(map(str, expected))}"
    if 0 < len(data["stderr"] or "") <= MAX_QUOTED_CHARACTERS:
        message += f": {data['stderr']}"
    error = CallError("unexpected_exit", message)
    return Receipt("failed", False, "possible", summary, data, error, tuple(logs))


def main() -> None:
    server = ToolServer()
    server.tool(run)
    server.run()


if __name__ == "__main__":
    main()
