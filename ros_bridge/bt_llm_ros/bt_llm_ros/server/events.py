"""The topic ~/events, and the service ~/recap for a watcher who joins late."""

import json
import time
from typing import Any

from bt_llm_interfaces.msg import Event as EventMessage
from bt_llm_interfaces.srv import Recap as RecapService

from bt_llm import Event
from bt_llm.robot_api import Recap

EVENTS_DEPTH = 1000


class EventStream:
    """Numbers and publishes the engine's events."""

    def __init__(self, node: Any) -> None:
        self.number = time.time_ns() // 1000  # of the last event. So a restart shows as a gap.
        self._node, self._recap = node, Recap()
        self._publisher = node.create_publisher(EventMessage, "~/events", EVENTS_DEPTH)
        node.create_service(RecapService, "~/recap", self._answer)

    def publish(self, event: Event) -> Any:
        """Publish an event, and return its message."""
        self.number += 1
        self._recap.add(event)
        self._publisher.publish(message := self._message(event))
        return message

    def _message(self, event: Event) -> Any:
        return EventMessage(
            stamp=self._node.get_clock().now().to_msg(),
            kind=event.kind,
            data=json.dumps(event.data),
            time=float(event.time),
            number=self.number,
        )

    def _answer(self, request: Any, response: Any) -> Any:
        response.events = list(map(self._message, self._recap.events()))
        response.last_event = self.number
        return response
