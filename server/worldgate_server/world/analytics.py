from worldgate.v1 import analytics_pb2 as pb
from worldgate_server.store import runs, steps
from worldgate_server.world.service import Service


class Analytics(Service):
    async def search_runs(self, namespace: str, request: pb.SearchRunsRequest) -> pb.SearchRunsResponse:
        self._rules.check_attribute_map(list(request.attributes.items()))
        return await runs.search(self._db, namespace, request)

    async def list_attribute_keys(
        self, namespace: str, request: pb.ListAttributeKeysRequest
    ) -> pb.ListAttributeKeysResponse:
        return await runs.attribute_keys(self._db, namespace, request)

    async def get_wait(self, namespace: str, request: pb.GetWaitRequest) -> pb.GetWaitResponse:
        return await steps.get_wait(self._db, namespace, request)

    async def list_waits(self, namespace: str, request: pb.ListWaitsRequest) -> pb.ListWaitsResponse:
        return await steps.list_waits(self._db, namespace, request)
