"""Runs four caching libraries on a Redis of its own, and prints what each request did.

    python3 bench/libraries/compare.py > strategies/testdata/libraries.txt

TestPresetsDoWhatTheirLibrariesDo holds the presets to that file. This needs Go, and Debian's redis-server,
ruby-activesupport, ruby-redis, php-cli, php-redis and php-symfony-cache.
"""
import re
import subprocess
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent

# The last request of a case is the one that is recorded.
CASES = {
    "miss": ["read"],
    "hit": ["read", "read"],
    "write": ["read", "write"],
    "read after a write": ["read", "write", "read"],
    "missing row": ["read-absent"],
    "missing row again": ["read-absent", "read-absent"],
    "failing query": ["read-failing"],
    "read with a failing cache": ["stop", "read"],
    "write with a failing cache": ["stop", "write"],
}
HANDSHAKE = {"hello", "client", "ping", "info", "select"}


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True, cwd=HERE).stdout


def name(arguments):
    """Names a command, or a script by the comment that it opens with."""
    command = arguments[0].lower()
    if command == "eval":
        return "eval:" + re.search(r"--\s*(\w+)", arguments[1]).group(1)
    return command + (":nx" if "nx" in map(str.lower, arguments) else "")


def monitored(socket, command):
    """Returns what a command prints, and what it sends to Redis."""
    with subprocess.Popen(["redis-cli", "-s", socket, "monitor"], stdout=subprocess.PIPE, text=True) as monitor:
        monitor.stdout.readline()
        printed, sent = output(*command), []
        output("redis-cli", "-s", socket, "echo", "end")
        for line in monitor.stdout:
            arguments = re.findall(r'"((?:[^"\\]|\\.)*)"', line)
            if arguments == ["echo", "end"]:
                break
            if " lua]" not in line and arguments[0].lower() not in HANDSHAKE:
                sent.append(name(arguments))
        monitor.terminate()
    return printed, sent


def play(driver, requests, folder):
    socket = f"{folder}/redis.sock"
    start = ["redis-server", "--port", "0", "--unixsocket", socket, "--save", "", "--dir", folder]
    with subprocess.Popen(start, stdout=subprocess.DEVNULL) as server:
        try:
            while not Path(socket).exists() and server.poll() is None:
                time.sleep(0.01)
            for request in requests[:-1]:
                if request == "stop":
                    server.terminate()
                    server.wait()
                    return output(*driver, socket, requests[-1]), []
                output(*driver, socket, request)
            return monitored(socket, [*driver, socket, requests[-1]])
        finally:
            server.terminate()


def main():
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/driver"
        output("go", "build", "-o", program, ".")
        drivers = {"go-zero": [program, "go-zero"], "rockscache": [program, "rockscache"],
                   "rails": ["ruby", "rails.rb"], "symfony": ["php", "symfony.php"]}
        for library, driver in drivers.items():
            for case, requests in CASES.items():
                printed, sent = play(driver, requests, folder)
                print(library, case, " ".join(sent) or "-", printed.count("query"), "error" if "error" in printed else "ok", sep=" | ")


main()
