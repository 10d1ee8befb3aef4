"""The same workload on other engines. These run in an environment of their own."""
