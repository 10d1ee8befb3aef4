"""Gateways that reach Redis through Upstash's REST API, alone and beside one that uses TCP."""

import itertools
from contextlib import asynccontextmanager

import pytest

from tests.conformance import grpc_links
from tests.conformance.gateways import SETTINGS, running
from tests.conformance.transport import Transport
from tests.support import GatewayProcess
from tests.vercel.stand_ins import upstash
from tests.vercel.stand_ins.serving import serving_in_thread


@pytest.fixture(scope="session")
def rest_gateways(redis):
    with serving_in_thread(upstash.Upstash(redis.url)) as url:
        env = {"UPSTASH_REDIS_REST_URL": url, "UPSTASH_REDIS_REST_TOKEN": upstash.TOKEN}
        with running(*(GatewayProcess(None, env=env, **SETTINGS) for _ in range(2))) as pair:
            yield pair


@pytest.fixture(scope="session")
def mixed_gateways(gateways, rest_gateways):
    return _Two(gateways[0], rest_gateways[0]), _Two(rest_gateways[0], gateways[0])


class _Two:
    """Passes for its first gateway."""

    def __init__(self, *both):
        self.both = both

    def __getattr__(self, name):
        return getattr(self.both[0], name)


class _TakingTurns:
    """Each call goes to the other gateway than the one before it."""

    def __init__(self, *links):
        self._links = itertools.cycle(links)

    def __getattr__(self, name):
        return lambda request: getattr(next(self._links), name)(request)


@asynccontextmanager
async def _taking_turns(two, namespace):
    first, second = (grpc_links.unary(gateway, namespace) for gateway in two.both)
    async with first as one, second as other:
        yield _TakingTurns(one, other)


REST = Transport("rest", grpc_links.unary, gateways="rest_gateways")
TCP_AND_REST = Transport("tcp+rest", _taking_turns, gateways="mixed_gateways")
