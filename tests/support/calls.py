"""Calling the probe package, and reading what came of it."""

from artemis_hookspecs import Resources
from tests.support.packages import passing


def calling(tool, **arguments):
    return lambda run: passing(run.call("probe", tool, arguments))


def result(task):
    call = task.calls[-1]
    return call.outcome, call.error and call.error.code


def quarantined(host):
    return [each.resource for each in host.get(Resources).quarantined()]
