#!/usr/bin/python3
"""Does the work of `treekeccak verify --json TREE` on a Dask cluster, and writes it to SUMMARY.

The same call resumes an audit that was interrupted. The exit status is that of `verify`.

    samples/audit/audit.py /srv/archive audit.jsonl --workers 4
    samples/audit/audit.py /srv/archive audit.jsonl --scheduler tcp://head:8786 --trust /srv/keys
"""

import argparse
import contextlib
import json
import logging
import os
import shutil
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

import audit_task
from audit_bucket import divide_bucket, find_orphans
from audit_journal import Journal
from audit_plan import divide, fingerprint, walk
from audit_task import EXIT_STATUS, NO_MANIFEST, Checker, Report, exit_status, unreadable
from distributed import Client, Future, KilledWorker, Nanny, Scheduler, SpecCluster, as_completed

Task = tuple[str, list[str]]  # a group of files, after its fingerprint

# A batch of groups shares the fixed cost of a call. There stay enough batches to share out.
MAX_BATCH, MAX_BATCH_BYTES, MIN_BATCHES = 200, 256 << 20, 32


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add, where = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add("tree", metavar="TREE")
    add("summary", metavar="SUMMARY")
    where("--scheduler", metavar="ADDRESS", help="use this cluster")
    where("--workers", metavar="N", type=positive, help="start a local one; 2 unless given")
    add("--pending", metavar="N", type=positive, default=256, help="the most tasks at a time")
    add("--timeout", metavar="SECONDS", type=positive, help="kill a check that takes longer")
    add("--command", metavar="PATH", default="treekeccak", help="the command on the workers")
    add("--trust", metavar="PATH", action="append", default=[], help="as for verify")
    add("--ca", metavar="FILE", action="append", default=[], help="as for verify")
    add("--excerpt", action="store_true", help="as for verify")
    arguments = parser.parse_args()
    if not arguments.tree or os.path.isdir(arguments.summary):
        parser.error("TREE must name a folder or an s3:// prefix, and SUMMARY a file")
    if len(arguments.ca) > 1:
        parser.error("--ca takes one file, which may hold many certificates")
    return arguments


def make_checker(arguments: argparse.Namespace) -> tuple[Checker, str]:
    """Also returns a fingerprint of all that a verdict depends on besides the recording."""
    command = os.path.abspath(arguments.command) if "/" in arguments.command else arguments.command
    argv = [command, "verify", "--json", *["--excerpt"] * arguments.excerpt]
    inputs = [shutil.which(command) or command]
    for option, paths in ("--trust", arguments.trust), ("--ca", arguments.ca):
        for path in map(os.path.abspath, paths):
            os.stat(path)  # changes to keys that only the workers see would go unnoticed
            argv += [option, path]
            inputs += [path, *sorted(walk(path, lambda _: None))]
    tree = arguments.tree
    root = tree.rstrip("/") + "/" if tree.startswith("s3://") else os.path.realpath(tree)
    checker = Checker(argv, root, tree, arguments.timeout)
    return checker, fingerprint(checker, inputs)


def local_cluster(count: int) -> SpecCluster:
    """LocalCluster would serve HTTP on all interfaces, even without a dashboard."""
    private = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    worker = {"cls": Nanny, "options": private | {"nthreads": 1, "silence_logs": logging.ERROR}}
    return SpecCluster(
        scheduler={"cls": Scheduler, "options": private | {"port": 0}},
        workers=dict.fromkeys(range(count), worker),
        silence_logs=logging.ERROR,
    )


@contextlib.contextmanager
def connect(arguments: argparse.Namespace) -> Iterator[Client]:
    with contextlib.ExitStack() as stack:
        cluster = arguments.scheduler or stack.enter_context(local_cluster(arguments.workers or 2))
        client = stack.enter_context(Client(cluster))
        client.upload_file(audit_task.__file__)
        yield client


def gather_batches(tasks: list[Task]) -> Iterator[list[Task]]:
    batch: list[Task] = []
    size, most = 0, min(len(tasks) // MIN_BATCHES, MAX_BATCH)
    for task in tasks:
        batch.append(task)
        size += sum(map(measure, task[1]))
        if len(batch) >= most or size >= MAX_BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def measure(path: str) -> int:
    """A whole prefix may be of any size."""
    with contextlib.suppress(OSError):
        return MAX_BATCH_BYTES if path.endswith("/") else os.path.getsize(path)
    return 0


def run_batches(
    client: Client, checker: Checker, batches: Iterable[list[Task]], limit: int, journal: Journal
) -> list[Task]:
    """Puts a result for each task in the journal, and returns those that deserve another try."""
    waiting, completed = iter(batches), as_completed()
    pending: dict[Future, list[Task]] = {}
    again: list[Task] = []
    while True:
        for batch in islice(waiting, limit - len(pending)):
            future = client.submit(partial(checker.check, [each for _, each in batch]), pure=False)
            pending[future] = batch
            completed.add(future)
        if not pending:
            return again

        future = next(completed)
        batch = pending.pop(future)
        try:
            results = future.result()
        except Exception as error:
            was_killed = isinstance(error, KilledWorker)
            if not was_killed and future.status != "error":
                raise RuntimeError("The cluster is gone; run this again to resume") from error
            cause = "The workers that checked it died" if was_killed else str(error)
            results = [checker.fail(files, cause) for _, files in batch]
            again += batch if was_killed or len(batch) > 1 else []
        for (key, _), reports in zip(batch, results, strict=True):
            journal[key] = reports


def audit(arguments: argparse.Namespace, journal: Journal) -> Iterator[Report]:
    checker, context = make_checker(arguments)
    troubles: list[OSError] = []
    if checker.is_remote:
        tasks = divide_bucket(checker.root, context)
    else:
        groups = divide(checker.root, troubles.append)
        tasks = [(fingerprint(context, files), files) for files in groups]

    if left := [task for task in tasks if task[0] not in journal]:
        with connect(arguments) as client:
            again = run_batches(client, checker, gather_batches(left), arguments.pending, journal)
            # Dask blames all that a dead worker held. Alone, only the guilty fail again.
            run_batches(client, checker, ([task] for task in again), 1, journal)

    for trouble in troubles:
        folder = checker.name(trouble.filename)
        yield unreadable(folder, f'Cannot read "{folder}": {trouble.strerror}')
    reports = read_results(checker, tasks, journal)
    yield from find_orphans(reports) if checker.is_remote else reports


def read_results(checker: Checker, tasks: list[Task], journal: Journal) -> Iterator[Report]:
    found = False
    for key, files in tasks:
        reports = journal[key]
        found = found or bool(reports)
        yield from reports
        for path in () if reports else files:
            complain(f"{checker.name(path)!r} has no manifest, and was not checked")
    if not found:
        yield unreadable(checker.tree, f'{NO_MANIFEST}"{checker.tree}"')


def write_summary(path: str, reports: Iterable[Report]) -> Counter[str]:
    """Writes it whole or not at all, and counts its verdicts."""
    tally: Counter[str] = Counter()
    with open(f"{path}.draft", "w", encoding="utf-8") as draft:
        for report in reports:
            print(json.dumps(report, separators=(",", ":")), file=draft)
            tally[report["verdict"]] += 1
        draft.flush()
        os.fsync(draft.fileno())
    os.replace(draft.name, path)
    return tally


def complain(message: object) -> None:
    print(f"audit: {message}", file=sys.stderr)


def main() -> int:
    arguments = parse_arguments()
    try:
        with open(f"{arguments.summary}.journal", "a+b") as file:
            tally = write_summary(arguments.summary, audit(arguments, Journal(file)))
            # A disk that decays changes no ctime, so the next audit must read everything again.
            os.remove(file.name)
        print(", ".join(f"{tally[verdict]} {verdict}" for verdict in EXIT_STATUS), flush=True)
    except KeyboardInterrupt:
        complain("Interrupted; run this again to resume")
        return EXIT_STATUS["unreadable"]
    except Exception as error:  # Python's own status, 1, would mean "modified"
        complain(str(error) or repr(error))
        return EXIT_STATUS["unreadable"]
    return exit_status(tally)


if __name__ == "__main__":
    sys.exit(main())
