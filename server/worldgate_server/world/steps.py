from worldgate.v1 import steps_pb2 as pb
from worldgate_server.store import steps
from worldgate_server.world.service import Service


class Steps(Service):
    async def get_step(self, namespace: str, request: pb.GetStepRequest) -> pb.GetStepResponse:
        return await steps.get(self._db, namespace, request)

    async def list_steps(self, namespace: str, request: pb.ListStepsRequest) -> pb.ListStepsResponse:
        return await steps.list_all(self._db, namespace, request)
