"""Submit, follow and download test runs on a remote ARTEMIS Host."""

from artemis_client.client import Client
from artemis_client.connection import ClientError
from artemis_client.records import Batch, Call, Evidence, Step, Task, TaskRecord

__all__ = ["Batch", "Call", "Client", "ClientError", "Evidence", "Step", "Task", "TaskRecord"]
