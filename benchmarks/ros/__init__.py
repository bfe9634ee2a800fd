"""The bridge in service: its round trip, a long queue, and crashes."""
