"""The World's own routes: webhooks, the deployment, QStash's callback, the sweep and RPC."""

from shared import world

from worldgate_server.vercel import HTTP

app = HTTP(world)
