import json
import runpy
import sys
from importlib.metadata import version

from tests.vercel.rig import TOPIC
from tests.vercel.stand_ins.queues import TOKEN


async def test_the_project_works_as_its_vercel_json_wires_it(rig, pytestconfig, monkeypatch):
    project = pytestconfig.rootpath / "examples/vercel"
    config = json.loads((project / "vercel.json").read_text())
    for name, value in (rig.env | {"VERCEL_OIDC_TOKEN": TOKEN, "WORLDGATE_NAMESPACE": "default"}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.syspath_prepend(project)
    for module in ("flows", "shared"):
        monkeypatch.setitem(sys.modules, module, None)
        del sys.modules[module]

    async def deploy(file):
        return await rig.serve(runpy.run_path(str(project / file))["app"])

    ((consumer, options),) = config["functions"].items()
    assert options["experimentalTriggers"] == [{"type": "queue/v2beta", "topic": TOPIC}]
    rig.function_url = await deploy(consumer)
    rig.current = sys.modules["shared"].world
    rig.stack.push_async_callback(rig.current.close)
    urls = {}
    for rewrite in config["rewrites"]:
        prefix = rewrite["source"].removesuffix("/:path*")
        urls[prefix] = await deploy(rewrite["destination"].lstrip("/") + ".py") + prefix
    rig.base_url = urls["/v1/workflow"]

    run_id = (await rig.http.post(urls["/captions"], params={"photo": "dog.png"})).json()["id"]
    await rig.push_all()
    await rig.skip(11)
    await rig.push_all()
    shown = await rig.http.get(f"{urls['/captions']}/{run_id}")
    assert shown.json() == {"status": "completed", "caption": "A dog"}
    assert (await rig.http.get(f"{urls['/captions']}/unknown")).status_code == 404
    assert config["crons"][0]["path"] == "/v1/workflow/sweep"
    await rig.sweep()
    assert f"worldgate-{version('worldgate')}-" in (project / "requirements.txt").read_text()
