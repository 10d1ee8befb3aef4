"""What workflow code sees, and its replay against a log. Nothing here waits on the network but streams."""
