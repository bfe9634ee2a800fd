"""From a domain and a teacher model to a small model that plans for that one robot."""
