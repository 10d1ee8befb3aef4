"""The World's own routes: webhooks, /rpc, /deployment, QStash's callback and the sweep."""

from shared import world

from worldgate_server.vercel import HTTP

app = HTTP(world)
