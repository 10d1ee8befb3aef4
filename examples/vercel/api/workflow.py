"""The World's own routes: QStash's callback and the sweep."""

from shared import world

from worldgate_server.vercel import HTTP

app = HTTP(world)
