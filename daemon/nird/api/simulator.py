"""Routes that play the operator at a simulated instrument."""

from asyncio import to_thread

from fastapi import APIRouter

from nird.api.requests import Placement
from nird.services.daemon import Daemon
from nird_drivers.simulator.bench import BenchState
from nird_drivers.simulator.faults import Fault


def router(daemon: Daemon) -> APIRouter:
    routes = APIRouter(prefix="/v1/instruments/{name}/simulator", tags=["simulator"])

    @routes.get("")
    async def get_bench(name: str) -> BenchState:
        return daemon.instrument(name).bench.state()

    @routes.put("/window")
    async def place(name: str, body: Placement | None = None) -> BenchState:
        """Put something on the window. From now on the client presents everything."""
        body = body or Placement()
        daemon.instrument(name).bench.place(body.item, body.composition)
        return await get_bench(name)

    @routes.delete("/window")
    async def remove(name: str) -> BenchState:
        daemon.instrument(name).bench.remove()
        return await get_bench(name)

    @routes.post("/resume")
    async def resume(name: str) -> BenchState:
        """Let the simulator present whatever each request needs, as it does at the start."""
        daemon.instrument(name).bench.resume()
        return await get_bench(name)

    @routes.post("/press")
    async def press(name: str) -> BenchState:
        """Press an emulated instrument's trigger, or Scan in its vendor's software."""
        await to_thread(daemon.instrument(name).bench.press)
        return await get_bench(name)

    @routes.post("/faults")
    async def inject_fault(name: str, body: Fault) -> BenchState:
        daemon.instrument(name).bench.inject(body)
        return await get_bench(name)

    @routes.delete("/faults")
    async def clear_faults(name: str) -> BenchState:
        daemon.instrument(name).bench.clear_faults()
        return await get_bench(name)

    return routes
