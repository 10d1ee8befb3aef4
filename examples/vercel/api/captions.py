"""Your own routes. They are open to anyone: put your sign-in in front of them."""

from flows import caption
from shared import world
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from worldgate import NotFound, Status


async def start(request: Request) -> JSONResponse:
    run = await world.client.start(caption, request.query_params.get("photo", "cat.jpg"))
    return JSONResponse({"id": run.id}, 202)


async def show(request: Request) -> JSONResponse:
    run = world.client.run(request.path_params["id"])
    try:
        status = await run.status()
    except NotFound:
        return JSONResponse({"error": "There is no such caption."}, 404)
    text = await run.result() if status == Status.COMPLETED else None
    return JSONResponse({"status": status, "caption": text})


routes = [Route("/captions", start, methods=["POST"]), Route("/captions/{id}", show)]
app = world.wrap(Starlette(routes=routes))
