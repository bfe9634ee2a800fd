"""Reading a sensor's value from a message's field: scale, NaN, infinities and range."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any

from bt_llm.robot_api import Pose, Quantity, Template, is_number
from bt_llm_ros.messages.reading import field_at, value_at
from bt_llm_ros.messages.types import type_at

_ENDLESS = 1e30  # stands for infinity, which neither a condition nor JSON can spell
_DISTANCE = re.compile(r"(?:(?P<owner>.+)\.)?(?:range|ranges\.\d+(?:\.echoes\.\d+)?)")
_SENSOR_LIMITS = {
    "sensor_msgs/Range": ("min_range", "max_range"),
    "sensor_msgs/LaserScan": ("range_min", "range_max"),
    "sensor_msgs/MultiEchoLaserScan": ("range_min", "range_max"),
}


@dataclass(frozen=True)
class Measure:
    """A field that gives a reading its value, or says whether a fact is true."""

    subject: Template
    quantity: Quantity | None  # None for a fact. Its range may be narrower than the subject's.
    field: str
    scale: float

    @property
    def is_a_pose(self) -> bool:
        """Whether its value is a pose, and so may need a transform."""
        return bool(self.quantity and self.quantity.value == "pose")

    def value(self, message: Any) -> Any:
        """Return the scaled value, or None if it is unknown.

        A distance of -inf is too close to measure, and +inf is clear (REP 117). They give the ends
        of the reading's range. Any other infinity is an error.
        """
        value = sensor_value(message, self.field)
        if value is None or isinstance(value, bool | str | Pose) or not self.quantity:
            return value
        value *= self.scale
        if math.isinf(value) and _sensor_limits(message, self.field):
            low, high = self.quantity.range
            return max(low, -_ENDLESS) if value < 0 else min(high, _ENDLESS)
        if isinstance(value, float) and self.scale != 1:
            value = _rounded(value, 15)  # 0.07 * 100 is not 7
        return value if is_number(value) else None

    def exceeds_range(self, message: Any) -> bool:
        """Return whether the value is too large for its reading, as one in another unit would be.

        No unit explains a -1 in a range from 0, which some drivers send for "not measured".
        """
        if not self.quantity or not is_number(value := self.value(message)):
            return False
        low, high = self.quantity.range
        return bool(value > high > 0 or value < low < 0)

    def describe_excess(self, message: Any) -> str:
        """Return the raw value, and the range that it exceeds once scaled."""
        assert self.quantity
        excess = self.quantity.out_of_range(self.subject.fill({}), f"{self.value(message):.7g}")
        return f"{self.field} {sensor_value(message, self.field):.7g}, and {excess}"

    def fits_unscaled(self, message: Any) -> bool:
        """Return whether the raw value lies within the reading's range."""
        return bool(self.quantity and self.quantity.allows(sensor_value(message, self.field)))


def with_implied_range(measure: Measure, message_type: Any) -> Measure:
    """Give a battery's charge in percent the range 0 to 100, if its domain declares none."""
    owner, _, name = measure.field.rpartition(".")
    is_charge = (type_at(message_type, owner), name) == ("sensor_msgs/BatteryState", "percentage")
    quantity = measure.quantity
    if is_charge and measure.scale == 100 and quantity and math.isinf(quantity.range[1]):
        return replace(measure, quantity=replace(quantity, range=(0, 100)))
    return measure


def sensor_value(message: Any, path: str) -> Any:
    """Return a field's value, or None for NaN or a distance that its sensor says to discard."""
    value = value_at(message, path)
    if not isinstance(value, float) or math.isinf(value):
        return value
    least, most = _sensor_limits(message, path) or (0, 0)
    if math.isnan(value) or (most > 0 and not least <= value <= most):  # 0 is a limit left unset
        return None
    # A float32 has no more digits. Those beyond would put 0.95 below 95%, and a full charge above.
    return _rounded(value, 7) if type_at(type(message), path) == "float" else value


def _sensor_limits(message: Any, path: str) -> tuple[float, float] | None:
    """Return the least and the greatest distance of a range sensor, or None for any other field."""
    if not (match := _DISTANCE.fullmatch(path)):
        return None
    owner = match["owner"] or ""
    if not (names := _SENSOR_LIMITS.get(type_at(type(message), owner))):
        return None
    sensor = field_at(message, owner)
    return getattr(sensor, names[0]), getattr(sensor, names[1])


def _rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")
