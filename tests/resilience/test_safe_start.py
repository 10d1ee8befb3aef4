"""`serve` and `doctor` on safe and unsafe set-ups."""

import pytest

from tests.resilience.rig import ask
from tests.support import TOKEN, WORLDGATE, GatewayProcess, Process, RedisProcess, free_port
from worldgate_server.settings_sources import load_settings
from worldgate_server.startup import StartupError
from worldgate_server.store.redis.urls import parse_group

EVICTING = ("--maxmemory", "1gb", "--maxmemory-policy", "volatile-lru")
FORGETFUL = ("--appendonly", "no")
NO_CONFIG = ("--rename-command", "CONFIG", "")
NO_INFO = ("--rename-command", "INFO", "")


def doctor(url, **env):
    process = Process(*WORLDGATE, "doctor", env={"REDIS_URL": url, "WORLDGATE_TOKEN": TOKEN, **env})
    return process.run(), [" ".join(line.split()) for line in process.output.splitlines()]


@pytest.mark.parametrize("hidden", [(), NO_CONFIG], ids=["config", "info"])
@pytest.mark.parametrize(("options", "setting"), [(EVICTING, "maxmemory-policy"), (FORGETFUL, "appendonly")])
def test_a_redis_that_would_lose_data_is_refused_by_name(tmp_path, options, setting, hidden):
    with RedisProcess(tmp_path, *options, *hidden) as redis:
        gateway = GatewayProcess(redis.url)
        assert gateway.run() == 1
        (line,) = gateway.output.splitlines()
        assert setting in line and "--accept-data-loss" in line
        assert ask(redis, "DBSIZE") == 0


def test_the_operator_can_accept_the_loss(tmp_path):
    with (
        RedisProcess(tmp_path, *EVICTING, *FORGETFUL) as redis,
        GatewayProcess(redis.url, "--accept-data-loss") as gateway,
    ):
        assert "may evict keys" in gateway.output and "can lose writes" in gateway.output


def test_a_redis_that_tells_nothing_is_served(tmp_path):
    with RedisProcess(tmp_path, *NO_CONFIG, *NO_INFO) as redis, GatewayProcess(redis.url) as gateway:
        assert gateway.running
        code, lines = doctor(redis.url)
        assert code == 0 and any("an unknown amount" in line for line in lines)


def test_doctor_passes_a_sound_set_up_and_changes_nothing(own_redis):
    ask(own_redis, "CONFIG", "SET", "maxmemory", "1gb")
    code, lines = doctor(own_redis.url)
    assert code == 0 and {line.split()[0] for line in lines} == {"ok"}
    assert any("loses nothing that was acknowledged" in line for line in lines)
    assert ask(own_redis, "DBSIZE") == 0


def test_doctor_names_each_fault_and_the_loss_window(tmp_path):
    with RedisProcess(tmp_path, *EVICTING, "--appendfsync", "everysec") as redis:
        ask(redis, "SET", "worldgate:format", 2)
        code, lines = doctor(
            redis.url,
            WORLDGATE_TOKEN=None,
            WORLDGATE_HOST="0.0.0.0",
            VERCEL_QUEUE_URL=f"http://127.0.0.1:{free_port()}",
            VERCEL_WORKFLOW_QUEUE_TOPIC="topic",
        )
    assert code == 1
    assert {line.split()[1] for line in lines if line.startswith("FAIL")} == {
        "safety",
        "format",
        "auth",
        "vercel",
    }
    assert {line.split()[1] for line in lines if line.startswith("warn")} == {"loss", "tls"}
    assert any("up to 2 s of writes" in line for line in lines)


def test_doctor_goes_on_without_redis_and_shows_no_password():
    code, lines = doctor(f"redis://:s3cret@127.0.0.1:{free_port()}")
    assert code == 1 and lines[0].startswith("FAIL redis") and lines[1].startswith("ok auth")
    assert "s3cret" not in str(lines)


def test_a_url_of_several_servers_gives_each_its_credentials():
    group = parse_group("REDISS+Cluster://me:p%40ss@a, [::1]:7000/?ssl_ca_certs=ca.pem")
    assert [group.of_node(address) for address in group.addresses] == [
        "rediss://me:p%40ss@a:6379?ssl_ca_certs=ca.pem",
        "rediss://me:p%40ss@[::1]:7000?ssl_ca_certs=ca.pem",
    ]


@pytest.mark.parametrize(
    "rest", ["cluster://", "cluster://a,", "cluster://a:x", "cluster://a/3", "sentinel://a"]
)
def test_a_wrong_url_of_several_servers_is_refused(rest):
    with pytest.raises(StartupError, match=r"redis_url.*must look like"):
        load_settings(environment={"REDIS_URL": f"redis+{rest}"})
