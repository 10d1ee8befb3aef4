"""Each Function builds the World from the project's environment variables. That contacts nothing."""

from worldgate_server.vercel import VercelWorld

world = VercelWorld()
