"""The server's figures, in Prometheus's form."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector


class Metrics:
    def __init__(self) -> None:
        registry = self.registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, about: str, *labels: str) -> Counter:
            return Counter(f"artemis_{name}", about, labels, registry=registry)

        def gauge(name: str, about: str, *labels: str) -> Gauge:
            return Gauge(f"artemis_{name}", about, labels, registry=registry)

        self.steps = counter("steps_stored", "Finished steps that workers sent")
        self.uploaded = counter("uploaded_bytes", "Bytes of files that workers sent")
        self.delivered = counter("tasks_delivered", "Tasks whose record is complete", "result")
        self.lost = counter("tasks_lost", "Tasks that the server gave up")
        self.storing = Histogram(
            "artemis_store_seconds", "Time to store one request's changes", registry=registry
        )
        self.workers = gauge("workers", "Workers that have reported", "state")
        self.tasks = gauge("tasks", "Tasks that have not ended", "status")
        self.unplaceable = gauge("tasks_without_worker", "Queued tasks that no worker could take")
        self.quarantined = gauge("quarantined_resources", "Resources that await a person's check")
        self.queue_up = gauge("queue_up", "Whether PostgreSQL answers")
