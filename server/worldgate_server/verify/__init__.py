"""`worldgate verify`: real processes under faults, and checks of what their clients saw. See docs/verify.md.

cluster/     a disposable Redis, gateways and workers, and the faults that befall them
workloads/   what clients and workers do, as many small independent cases
history      the file that holds every call, every step's body and the final state
checks/      pure functions from one case's history to its violations
trial, soak  the two ways to put these together
"""
