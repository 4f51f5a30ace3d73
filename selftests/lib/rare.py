# SPDX-License-Identifier: GPL-2.0
"""Runs in the IBS machine: counts of remote loads, beside the model's true count."""

import contextlib
import json
import re
from collections import namedtuple

import tap

EVENT = "ibs_op:NB_REMOTE_DRAM"
USER_EVENT = EVENT + ":u"
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]

Run = namedtuple("Run", "count low high samples truth interrupts audit stderr")


def planted(*arguments):
    return ["ibs-machine", "truth", "planted", *arguments]


def true_count(stderr, name="remote_dram"):
    return int(re.search(rf"\b{name}\W+(\d+)", stderr)[1])


def interrupts():
    return true_count(tap.run("ibs-machine", "counters").stdout, "nmis")


@contextlib.contextmanager
def knob(name, value):
    old = tap.run("ibs-machine", "set", name, value).stdout.strip()
    try:
        yield
    finally:
        tap.run("ibs-machine", "set", name, old)


def report(*arguments):
    return json.loads(tap.run("ibsreport", "--json", *arguments).stdout)


def run_of(document, stderr, taken, name="remote_dram"):
    row = document["events"][0]
    return Run(row["count"], row["low"], row["high"], row["samples"], true_count(stderr, name),
               taken, document.get("audits", [None])[0], stderr)


def record(options, workload, event=USER_EVENT, prefix=(), truth="remote_dram"):
    before = interrupts()
    stderr = tap.run(*prefix, "ibsrec", "-e", event, *options, "--", *workload).stderr
    taken = interrupts() - before
    return run_of(report("counts", "-e", event), stderr, taken, truth)


def stat(options, workload, event=USER_EVENT, prefix=(), truth="remote_dram"):
    before = interrupts()
    result = tap.run(*prefix, "ibsstat", "--json", "-e", event, *options, "--", *workload)
    return run_of(json.loads(result.stdout), result.stderr, interrupts() - before, truth)


def bias(run):
    """How far the count is off, as a fraction, beyond what 3 sigma of sampling explain."""
    return max(abs(run.count / run.truth - 1) - 3 / max(run.samples, 1) ** 0.5, 0)
