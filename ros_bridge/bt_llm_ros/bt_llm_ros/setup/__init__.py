"""Setting a robot up: first files from the live graph, taught places, and a live check."""
