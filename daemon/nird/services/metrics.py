"""Prometheus metrics."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.scans = Counter(
            "nird_scans", "Scans stored.", ["instrument", "status"], registry=registry
        )
        self.scan_seconds = Histogram(
            "nird_scan_seconds",
            "Time to measure a scan.",
            ["instrument"],
            buckets=(0.01, 0.1, 0.3, 1, 3, 10, 30, 100),
            registry=registry,
        )
        self.faults = Counter(
            "nird_instrument_faults", "Instrument faults.", ["instrument"], registry=registry
        )
        self.predictions = Counter(
            "nird_predictions", "Spectra predicted on request.", registry=registry
        )
        self.ready = Gauge(
            "nird_instrument_ready", "1 while it is connected.", ["instrument"], registry=registry
        )
        self.reference_left_s = Gauge(
            "nird_reference_expires_in_seconds",
            "0 when the reference is missing or no longer valid.",
            ["instrument", "kind"],
            registry=registry,
        )
        self.storage_ok = Gauge("nird_storage_ok", "0 after a failed write.", registry=registry)
        self.lims_ok = Gauge(
            "nird_lims_ok", "0 while delivery fails.", ["destination"], registry=registry
        )
        self.lims_backlog = Gauge(
            "nird_lims_backlog", "Messages not yet accepted.", ["destination"], registry=registry
        )
