"""The command: `python -m bench`."""

import argparse
import json
from pkgutil import resolve_name

import uvloop

from bench.baseline import baseline
from bench.lineup import LINEUP, Run
from bench.measures import MEASURES
from bench.redis_server import redis_server


def parse_options() -> argparse.Namespace:
    names = [entry.name for entry in LINEUP]
    parser = argparse.ArgumentParser(prog="bench", description="The same pet quote on Heelwork and on its peers.")
    parser.add_argument("--json", action="store_true", help="print JSON instead of Markdown")
    parser.add_argument("--rounds", type=int, default=9, help="timed rounds a runtime (default: %(default)s)")
    parser.add_argument("--runtimes", nargs="+", choices=names, default=names)
    parser.add_argument("--measures", nargs="+", choices=MEASURES, default=list(MEASURES))
    parser.add_argument("--baseline", metavar="COMMIT", help="also measure this commit of Heelwork")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    return options


def main() -> None:
    options = parse_options()
    entries = [entry for entry in LINEUP if entry.name in options.runtimes]
    if options.baseline:
        entries.insert(1, baseline(options.baseline))
    with redis_server() as url:
        run = Run(entries, url, options.rounds)
        # uvloop is the loop that uvicorn serves on.
        tables = {name: uvloop.run(resolve_name(f"bench.measures.{name}:measure")(run)) for name in options.measures}
    if options.json:
        print(json.dumps({name: table.rows for name, table in tables.items()}, indent=2))
    else:
        print("\n".join(table.markdown() for table in tables.values()))


if __name__ == "__main__":
    main()
