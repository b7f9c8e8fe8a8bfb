"""How long a piece of work takes."""

import resource
import time
from collections.abc import Callable
from dataclasses import dataclass

from .service import Service

# Seconds after which work is not repeated. More gives steadier figures, and a longer benchmark.
BUDGET = 1.0


@dataclass(frozen=True)
class Stopwatch:
    cpu: bool
    most_runs: int = 20

    @property
    def method(self) -> str:
        clock = "CPU time, summed over threads and processes" if self.cpu else "elapsed time"
        return f"Each figure is {clock}: the best of as many runs as start within {BUDGET} s, at most {self.most_runs}."

    def best(self, work: Callable[[], object], service: Service | None = None) -> float:
        """In seconds. `service` is the one that the work calls, whose CPU time counts too."""
        times: list[float] = []
        while len(times) < self.most_runs and sum(times) < BUDGET:
            start = self._now(service)
            work()
            times.append(self._now(service) - start)
        return min(times)

    def _now(self, service: Service | None) -> float:
        if not self.cpu:
            return time.perf_counter()
        commands = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + commands.ru_utime + commands.ru_stime + (service.cpu_seconds() if service else 0)
