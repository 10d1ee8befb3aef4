"""A workload is one small story, told many times over. Each telling is a case, with names of its own."""
