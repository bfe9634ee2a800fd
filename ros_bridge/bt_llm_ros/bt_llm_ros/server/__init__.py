"""`bt-llm ros-serve`: a long-lived node that takes tasks, and the page's view of one."""
