"""SIGTERM stops a run as Ctrl-C does, and then ends the prompt loop too."""

import signal
import threading

terminated = threading.Event()


def terminate(*signal_and_frame: object) -> None:
    """Handle a signal as Ctrl-C, and set `terminated`."""
    terminated.set()
    raise KeyboardInterrupt


def terminate_on_hangup() -> None:
    """Have a closed terminal do the same, unless the signal is ignored, as under nohup."""
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, terminate)
