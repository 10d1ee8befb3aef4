"""The gateway: transports, over a guarded API, over the World, over the store."""
