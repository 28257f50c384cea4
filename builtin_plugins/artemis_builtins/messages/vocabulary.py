"""The English word for each stored value. Catalogs hold them in the context `vocabulary`."""

from collections.abc import Mapping

_VERDICTS: Mapping[str | None, str] = {
    "passed": "Passed",
    "failed": "Failed",
    "unverified": "Unverified",
    "blocked": "Blocked",
    None: "No verdict",
}

_STATUSES: Mapping[str | None, str] = {
    "queued": "Queued",
    # How a queued task reads once nothing is working through its batch.
    "not_run": "Not run",
    "running": "Running",
    "paused": "Paused",
    "completed": "Completed",
    "failed": "Could not finish",
    "cancelled": "Cancelled",
    "interrupted": "Interrupted",
    "skipped": "Skipped",
}

_FRAMEWORKS: Mapping[str | None, str] = {"allure": "Allure", "junit": "JUnit", "pytest": "pytest"}

VOCABULARY: Mapping[str, Mapping[str | None, str]] = {
    "status": _STATUSES,
    "verdict": _VERDICTS,
    "count": {
        **_STATUSES,
        **_VERDICTS,
        "error": _STATUSES["failed"],
        "completed": _VERDICTS[None],
    },
    # A tool's success says that the action ran. It never reads as a pass.
    "outcome": {
        "completed": "Action executed",
        "verified": "Effect verified",
        "failed": "Action failed",
        "partial": "Partly executed",
        "not_executed": "Not executed",
        "unknown": "Cannot be confirmed",
        None: "Awaiting reply",
    },
    "step": {
        "running": "Running",
        "done": "Executed",
        "failed": "Step failed",
        "interrupted": "Interrupted",
    },
    "source": {
        "desktop": "Desktop",
        "android": "Android",
        "terminal": "Terminal",
        "api": "API",
        "file": "File",
        "visual": "Screen",
        "other": "Other",
        **_FRAMEWORKS,
    },
    "mode": {
        "script": "Script",
        "manual": "Manual",
        "flash": "Flash",
        "pro": "Pro",
        "explore": "Explore",
        **_FRAMEWORKS,
    },
    "layer": {
        "conclusion": "Conclusion",
        "status": "Execution status",
        "verdict": "Machine verdict",
        "reverification": "Human re-verification",
        "review": "Review",
    },
}
