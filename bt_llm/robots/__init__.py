"""The simulator and other back ends, with the shipped domains and worlds."""
